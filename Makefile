# make        installs what is missing, then builds build/bin/cudump and build/lib/libcudump.so
# make demo   traces an example, on the GPU if there is one, and shows the log
# make test   runs every test through CTest
# make install PREFIX=DIR   installs cudump there
# make package   leaves a .tar.gz, a .deb and a wheel in build/, all for glibc 2.28
# make native-package   the first two for this machine's glibc, which needs no micromamba
# make setup-libraries   downloads cuBLAS, cuDNN, NCCL and cuFFT, for `run --api` where the toolkit lacks them

BUILD ?= build
CMAKE_FLAGS ?=
CTEST_FLAGS ?=
TARGETS ?= cudump_product
PREFIX ?= /usr/local
JOBS ?= $(shell nproc)

.PHONY: all setup setup-libraries demo test install package native-package clean

all: setup
	@scripts/configure.sh "$(BUILD)" $(CMAKE_FLAGS)
	@cmake --build "$(BUILD)" --parallel $(JOBS) --target $(TARGETS)

setup:
	@scripts/setup.sh

setup-libraries: setup
	@scripts/setup-libraries.sh

demo: TARGETS = cudump_product saxpy
demo: all
	@scripts/demo.sh "$(BUILD)"

test: TARGETS = all
test: all
	@scripts/setup-tests.sh
	@ctest --test-dir "$(BUILD)" --parallel $(JOBS) --output-on-failure --no-tests=error $(CTEST_FLAGS)

install native-package: TARGETS = cudump_product cudump_reference_man cudump_reference_bash
install: all
	@cmake --install "$(BUILD)" --prefix "$(PREFIX)" --strip

ifeq ($(BUILD) $(shell uname -m) $(notdir $(shell command -v micromamba)),build x86_64 micromamba)
package: TARGETS = cudump_generate
package: all
	@scripts/package.sh "$(BUILD)"
else
package: native-package
	@echo "cudump: no wheel, and the packages need this glibc: the portable build takes x86-64, micromamba and build/" >&2
endif

native-package: all
	@cd "$(BUILD)" && cpack

clean:
	cmake --build "$(BUILD)" --target clean
