// An independent witness: NVIDIA's own count of driver calls and of kernels that ran, printed at exit.
//   CUDA_INJECTION64_PATH=$PWD/cupti_witness.so PROGRAM      (loaded by the driver inside cuInit)
// WITNESS_CALLS_ONLY=1 leaves kernel records off, for timing.
#include <cupti.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

// The driver may be newer than the header, and know more functions.
enum { function_limit = CUPTI_DRIVER_TRACE_CBID_SIZE + 1024, buffer_bytes = 8 << 20 };

static unsigned long calls[function_limit], kernels;
static const char* names[function_limit];
static pid_t owner;

static void on_call(void* user, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) {
  (void)user, (void)domain;
  const CUpti_CallbackData* call = data;
  if (call->callbackSite != CUPTI_API_ENTER || id >= function_limit) return;
  names[id] = call->functionName;
  __atomic_add_fetch(&calls[id], 1, __ATOMIC_RELAXED);
}

static void lend_buffer(uint8_t** buffer, size_t* size, size_t* max_records) {
  *buffer = malloc(buffer_bytes);
  *size = buffer_bytes;
  *max_records = 0;
}

static void take_buffer(CUcontext context, uint32_t stream, uint8_t* buffer, size_t size, size_t used) {
  (void)context, (void)stream, (void)size;
  CUpti_Activity* record = NULL;
  while (cuptiActivityGetNextRecord(buffer, used, &record) == CUPTI_SUCCESS) kernels++;
  free(buffer);
}

static void report(void) {
  if (getpid() != owner) return;  // A forked child would repeat its parent's counts.
  cuptiActivityFlushAll(1);
  for (size_t id = 0; id < function_limit; id++) {
    if (calls[id]) fprintf(stderr, "WITNESS call %s %lu\n", names[id], calls[id]);
  }
  fprintf(stderr, "WITNESS kernels %lu\n", kernels);
}

int InitializeInjection(void) {
  CUpti_SubscriberHandle subscriber;
  if (cuptiSubscribe(&subscriber, on_call, NULL) != CUPTI_SUCCESS) return 0;
  cuptiEnableDomain(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API);
  if (!getenv("WITNESS_CALLS_ONLY")) {
    cuptiActivityRegisterCallbacks(lend_buffer, take_buffer);
    cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
  }
  owner = getpid();
  atexit(report);
  return 1;
}
