"""What gives each block of the manual that is marked `output NAME`: the function of that name."""

import tarfile
from pathlib import Path

import pytest

import test_brief
import test_why_core_dumps
from computing import capture, replay, replayable
from diffing import train
from helpers import MOCK_CUPTI, PROGRAMS, SOURCE, cudump, record
from jobs import run_ranks
from scripts import record_script, why
from test_why_jobs import HAS_NCCL, answer_to_hung_job
from test_why_recordings import unpack


def cupy():
    with tarfile.open(SOURCE / "tests/fixtures/gpu_runs.tar.xz") as archive:
        archive.extractall()
    return cudump("show", "cupy_libs/a").stdout


def use_after_free():
    record("memory_faults", "use-freed-plain", "bad")
    return cudump("check", "trace", status=1).stdout


def changed_training():
    return cudump("diff", train("good"), train("bad", "tf32", "alpha=0.25", "shift=512"), status=1).stdout


def departing_rank():
    run_ranks({2: "extra"}, options=["-o", "job"])
    return cudump("diff", "--ranks", "job", status=1).stdout


def struct_members():
    return record("structs").show().stdout


def doctor():
    return cudump("doctor", "--sim").stdout


def call_json():
    return record("allocate").show("--json").stdout


def folded():
    return record("loops", "50(a7hf)").show("--fold", "--symbolic").stdout


def stack():
    return record("stacks", options=["--stacks", "failed"]).show("--failed").stdout


def runtime_call():
    return record("apis/runtime_user", "work", options=["--api", "runtime"]).show().stdout


def gpu_times():
    return record("gpu_work", options=["--gpu-times"], env={"CUDUMP_CUPTI": MOCK_CUPTI}).show().stdout


def modules():
    record("launches")
    return cudump("modules", "trace").stdout


def packed():
    record("launches", env={"CUDA_VISIBLE_DEVICES": "0"})
    return cudump("pack", "trace", "-o", "report.zip", "--no-modules").stdout


def replayed():
    capture("scale")
    cudump("modules", "trace", "--extract", "code")
    Path("edited.ptx").write_text(next(Path("code").glob("*.ptx")).read_text().replace("mul.f32", "add.f32"))
    return replay("--launch", "1", "--as", "f32", "--module", "edited.ptx", status=1).stdout


def wrong_key():
    Path("mine.toml").write_text('[arguments]\n"cuMemAlloc:bytesiz" = "size"\n')
    record("allocate")
    return cudump("show", "trace", "--formatters", "mine.toml", status=2).stderr


def valgrind():
    return cudump(
        "run",
        "--driver",
        PROGRAMS / "unseen/libcuda.so.1",
        "--",
        "valgrind",
        PROGRAMS / "memchecked",
        "faulty",
        status=None,
    ).stderr


def nvtx():
    return record("annotated", options=["--nvtx"]).show().stdout


def answer_to(recording):
    return "\n".join(why(trace=unpack(recording)))


def bad_stride():
    return answer_to("train-default")


def bad_offset():
    return answer_to("cupy_faults-offset-default")


def refused_launch():
    return answer_to("solver-shared-default")


def hung_job():
    return answer_to("hang-default")


def full_gpu():
    return answer_to("oom-default")


def full_of_tensors():
    return "\n".join(why(trace=unpack("oom", "tensor_memory_runs")))


def tensors_by_line():
    return cudump("stats", unpack("oom", "tensor_memory_runs"), "--memory").stdout


def tensor_log():
    return cudump("show", unpack("oom", "tensor_memory_runs"), "--tensors", "--brief").stdout


def missing_rank():
    if not HAS_NCCL:
        pytest.skip("needs nccl: run `make setup-libraries`")
    return "\n".join(answer_to_hung_job("stays"))


def dumped():
    place = record_script(test_why_core_dumps.JOB, "--gpu-core", status=-6).run.stdout.strip()
    Path(place).write_bytes(test_why_core_dumps.core_dump(test_why_core_dumps.WARPS, "-g"))
    return "\n".join(why())


def brief():
    return record_script(test_brief.JOB).show("--brief").stdout


def freed_input():
    return cudump("check", unpack("graph_outlives_input", "tensor_runs"), status=1).stdout


def first_nan():
    return "\n".join(why(trace=unpack("fault-root-type-float16", "tensor_runs")))


def replayed_whole():
    replayable("train")
    return replay("--all").stdout
