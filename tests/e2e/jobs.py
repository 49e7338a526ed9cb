"""Starting the ranks of a job, as launchers do."""

from concurrent.futures import ThreadPoolExecutor

from helpers import PROGRAMS, cudump

# Open MPI stays on this machine: in shared memory, and on the loopback interface.
OPEN_MPI = {
    "OMPI_ALLOW_RUN_AS_ROOT": 1,
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": 1,
    "OMPI_MCA_rmaps_base_oversubscribe": 1,
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "OMPI_MCA_plm": "isolated",
    "HWLOC_COMPONENTS": "-gl,-opencl",
    "ASAN_OPTIONS": "detect_leaks=0",  # Open MPI's own
}


def torchrun(rank, size=4, **more):
    return {"RANK": rank, "WORLD_SIZE": size, "TORCHELASTIC_RUN_ID": "none", **more}


def srun(rank, size=4):
    return {"SLURM_PROCID": rank, "SLURM_STEP_NUM_TASKS": size, "SLURM_JOB_ID": 77, "SLURM_STEP_ID": 0}


def on_host(name):
    return {"LD_PRELOAD": PROGRAMS / "other_host.so", "OTHER_HOST": name, "ASAN_OPTIONS": "verify_asan_link_order=0"}


def run_rank(env, *variations, options=("-o", "trace"), status=0):
    return cudump("run", *options, "--sim", "--", PROGRAMS / "variations", *variations, env=env, status=status)


def run_ranks(variations=None, ranks=(0, 1, 2, 3), place=torchrun, options=("-o", "trace")):
    """All at once. `variations` has those of some ranks."""

    def start(rank):
        return run_rank(place(rank), *(variations or {}).get(rank, "").split(), options=options)

    with ThreadPoolExecutor(len(ranks)) as pool:
        return list(pool.map(start, ranks))
