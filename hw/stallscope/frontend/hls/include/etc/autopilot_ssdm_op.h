// One of the places in which programs look for ap_wait.
#include "../ap_utils.h"
