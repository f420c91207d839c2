#include "demo.h"

int demo_open(const char *name, int flags)
{
    return name && flags >= 0 ? 3 : -1;
}

int demo_close(int handle)
{
    return handle == 3 ? 0 : -1;
}

int demo_set_mode(int handle, enum demo_mode mode)
{
    return handle == 3 && mode <= DEMO_APPEND ? 0 : -1;
}

int demo_read(int handle)
{
    return handle == 3 ? 'x' : -1;
}

long demo_seek(int handle, long offset)
{
    return handle == 3 ? offset : -1;
}
