#include "rte/start/mpi_abi.h"

#include "rte/start/process.h"

int call_with_words(void* function, const Word* words) {
  int (*call)(Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word) = function;
  return call(words[0], words[1], words[2], words[3], words[4], words[5], words[6], words[7],
              words[8], words[9], words[10], words[11]);
}

/* Freeing an info makes the MPI write its MPI_INFO_NULL, which differs in every ABI. */
static Word null_info_of(const Mpi* mpi) {
  if (mpi->find("PMPI_Info_create") == NULL || mpi->find("PMPI_Info_free") == NULL) return 0;
  Word info = 0;
  CALL_MPI(mpi, "PMPI_Info_create", (Word)&info);
  CALL_MPI(mpi, "PMPI_Info_free", (Word)&info);
  return info;
}

static void set_handles(Mpi* mpi, Word world, Word int_type, Word min_op) {
  mpi->world = world;
  mpi->int_type = int_type;
  mpi->min_op = min_op;
}

static Word address_of(const Mpi* mpi, const char* name) {
  return (Word)symbol_for(mpi->library, name);
}

bool recognise_abi(Mpi* mpi) {
  enum { of_mpich = 0x1c000000, of_the_standard = 0x130 };
  const Word null_info = null_info_of(mpi);
  mpi->null_info = null_info;
  mpi->is_open_mpi = null_info != 0 && null_info == address_of(mpi, "ompi_mpi_info_null");
  if (mpi->is_open_mpi) {
    set_handles(mpi, address_of(mpi, "ompi_mpi_comm_world"), address_of(mpi, "ompi_mpi_int"),
                address_of(mpi, "ompi_mpi_op_min"));
    mpi->errors_return = address_of(mpi, "ompi_mpi_errors_return");
    mpi->errors_are_fatal = address_of(mpi, "ompi_mpi_errors_are_fatal");
  } else if (null_info == of_mpich) {
    mpi->handles_are_ints = true;
    set_handles(mpi, 0x44000000, 0x4c000405, 0x58000002);
    mpi->errors_are_fatal = 0x54000000;
  } else if (null_info == of_the_standard) {
    set_handles(mpi, 0x101, 0x209, 0x22);
    mpi->errors_are_fatal = 0x141;
  }
  return mpi->world != 0;
}
