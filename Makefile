# make        installs what is missing, then builds build/bin/cudump and build/lib/libcudump.so
# make demo   traces an example, on the GPU if there is one, and shows the log
# make test   runs every test through CTest
# make setup-libraries   downloads cuBLAS, cuDNN, NCCL and cuFFT, for `run --api` where the toolkit lacks them

BUILD ?= build
CMAKE_FLAGS ?=
CTEST_FLAGS ?=
TARGETS ?= all
JOBS ?= $(shell nproc)

.PHONY: all setup setup-libraries demo test clean

all: setup
	@scripts/configure.sh "$(BUILD)" $(CMAKE_FLAGS)
	@cmake --build "$(BUILD)" --parallel $(JOBS) --target $(TARGETS)

setup:
	@scripts/setup.sh

setup-libraries: setup
	@scripts/setup-libraries.sh

demo: all
	@scripts/demo.sh "$(BUILD)"

test: all
	@scripts/conda-packages.sh
	@ctest --test-dir "$(BUILD)" --parallel $(JOBS) --output-on-failure --no-tests=error $(CTEST_FLAGS)

clean:
	cmake --build "$(BUILD)" --target clean
