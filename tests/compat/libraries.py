"""The MPIs of `make compat`, and the conda-forge environments that hold them."""
import os
from collections import namedtuple
from pathlib import Path

CHOSEN_VARIABLE = "PERFKIN_COMPAT_RUNNING"  # without it, `make check` finds no tests here
CACHE = Path(os.environ.get("COMPAT_CACHE") or Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "perfkin-compat").absolute()
ENVIRONMENTS = {"ompi5": ["openmpi=5", "mpi4py=4.1"], "mpich43": ["mpich=4.3", "mpi4py=4.1"], "mpich5": ["mpich=5"], "impi": ["impi_rt"],
                "glibc228": ["sysroot_linux-64=2.28", "libgcc", "libgomp"]}

# Ranks talk through shared memory alone, which also spares them the search for networks.
SHARED_MEMORY = {"OMPI_MCA_pml": "ob1", "OMPI_MCA_btl": "self,sm", "OMPI_MCA_osc": "^ucx", "OMPI_MCA_coll": "^ucc",
                 "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe", "MPIR_CVAR_CH4_NETMOD": "ucx", "UCX_TLS": "self,sm",
                 "I_MPI_FABRICS": "shm"}

# `standard` is the version of MPI whose calls the tests may use. Intel's runtime comes without mpi.h, and has MPICH's ABI.
Library = namedtuple("Library", "environment headers flags version_text standard has_mpi4py can_restart")
LIBRARIES = {
    "ompi5": Library("ompi5", "ompi5", "-lmpi", "Open MPI v5.", (4, 0), True, True),
    "mpich43": Library("mpich43", "mpich43", "-lmpi", " 4.3.", (4, 1), True, True),
    "mpich5": Library("mpich5", "mpich5", "-lmpi", " 5.", (4, 1), False, True),
    "mpich5_abi": Library("mpich5", "mpich5", "-DMPI_ABI -lmpi_abi", " 5.", (4, 1), False, True),
    "impi": Library("impi", "mpich43", "-lmpi", "Intel(R) MPI", (4, 1), False, False),
}
