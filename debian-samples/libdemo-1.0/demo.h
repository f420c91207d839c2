#pragma once

enum demo_mode { DEMO_READ, DEMO_WRITE };

int demo_open(const char *name);
int demo_close(int handle);
int demo_set_mode(int handle, enum demo_mode mode);
int demo_legacy(void);
