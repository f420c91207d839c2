#include "demo.h"

int demo_open(const char *name)
{
    return name ? 3 : -1;
}

int demo_close(int handle)
{
    return handle == 3 ? 0 : -1;
}

int demo_set_mode(int handle, enum demo_mode mode)
{
    return handle == 3 && mode <= DEMO_WRITE ? 0 : -1;
}

int demo_legacy(void)
{
    return 0;
}
