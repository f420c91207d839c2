#pragma once

enum demo_mode { DEMO_READ, DEMO_WRITE, DEMO_APPEND };

int demo_open(const char *name);
int demo_close(int handle);
int demo_set_mode(int handle, enum demo_mode mode);
int demo_read(int handle);
long demo_seek(int handle, long offset);
