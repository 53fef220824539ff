// What a kernel knows of the device that it runs on.
#pragma once

// The runtime knows this variable by its name, and gives each device's copy its value.
static volatile int gantry_device_number;

// Nothing sets these on a device, and zero leaves the number to the launch.
static int gantry_omp_get_max_teams(void) { return 0; }
static int gantry_omp_get_teams_thread_limit(void) { return 0; }

static int gantry_omp_get_device_num(void) { return gantry_device_number; }
