// Found only through $ORIGIN. Its names look like the driver's, and are not.
extern "C" int cudnnCreate() { return 11; }  // NOLINT(readability-identifier-naming)
extern "C" int cuLookAlike() { return 12; }
