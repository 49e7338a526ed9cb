# shellcheck shell=bash disable=SC2034 # scripts/fuzz.sh reads these.
sources=(modules/*.cpp)
flags=(-lzstd -llz4)

make_seeds() {
  local folder=$1 nvcc
  nvcc=$(installed_cuda || echo "$TOOLS/cuda")/bin/nvcc
  "$nvcc" -ptx -arch=sm_90 tests/programs/support/kernels.cu -o "$folder/text.ptx"
  "$nvcc" -cubin -arch=sm_100 -rdc=true "$folder/text.ptx" -o "$folder/relocatable"
  "$nvcc" -cubin -arch=sm_90 "$folder/text.ptx" -o "$folder/cubin"
  for mode in none speed size; do
    "$nvcc" -fatbin -arch=sm_90 --compress-mode=$mode "$folder/text.ptx" -o "$folder/$mode"
  done
  cat "$folder/size" "$folder/speed" >"$folder/row"
  # A version 2 wrapper, with offsets for pointers: its list is at 24 and its fatbin at 64.
  python3 -c 'import struct, sys; sys.stdout.buffer.write(struct.pack("<IIQQQ32x", 0x466243B1, 2, 64, 24, 64))' |
    cat - "$folder/size" >"$folder/wrapper"
}
