#ifndef OPENHCOLL_RTE_OMPI_MODULE_H
#define OPENHCOLL_RTE_OMPI_MODULE_H

#include "rte/ompi/interface.h"

mca_coll_base_module_t* new_module(void);

#endif
