/* OpenHcoll's libhcoll interface: versions and result codes. */
#ifndef OPENHCOLL_HCOLL_CONSTANTS_H
#define OPENHCOLL_HCOLL_CONSTANTS_H

#define HCOLL_MAJOR_BIT 24
#define HCOLL_MINOR_BIT 16
#define HCOLL_VERSION(major, minor) (((major) << HCOLL_MAJOR_BIT) | ((minor) << HCOLL_MINOR_BIT))

/* The lowest version at which the hosts compile all of their hcoll code. */
#define HCOLL_API HCOLL_VERSION(4, 6)
#define HCOLL_VERNO_STRING "4.6.0"

/* Open MPI passes its own MPI_IN_PLACE, so this has to be that value. */
#define HCOLL_IN_PLACE ((void*)1)

/* When a collective answers anything but HCOLL_SUCCESS, the host runs the call itself. */
enum { HCOLL_SUCCESS = 0, HCOLL_ERROR = -1, HCOLL_ERR_NOT_FOUND = -2 };

#endif /* OPENHCOLL_HCOLL_CONSTANTS_H */
