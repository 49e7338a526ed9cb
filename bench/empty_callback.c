// The least that a tool built on CUPTI can cost: a callback on every driver call that does nothing.
// The driver loads it from CUDA_INJECTION64_PATH.
#include <cupti.h>
#include <stdio.h>

static void on_call(void* user, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) {
  (void)user, (void)domain, (void)id, (void)data;
}

int InitializeInjection(void) {
  CUpti_SubscriberHandle subscriber;
  if (cuptiSubscribe(&subscriber, on_call, NULL) != CUPTI_SUCCESS) return 0;
  if (cuptiEnableDomain(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API) != CUPTI_SUCCESS) return 0;
  fputs("CUPTI callback enabled\n", stderr);  // Without this proof, a tool that failed to load would look free.
  return 1;
}
