// What a kernel knows of the device that it runs on.
#pragma once

// The runtime knows this variable by its name, and gives each device's copy its value.
static volatile struct { int own, count; } gantry_device_numbers;

// Nothing sets these on a device, and zero leaves the number to the launch.
static int gantry_omp_get_max_teams(void) { return 0; }
static int gantry_omp_get_teams_thread_limit(void) { return 0; }

static int gantry_omp_get_device_num(void) { return gantry_device_numbers.own; }
static int gantry_omp_get_default_device(void) { return gantry_device_numbers.own; }
static int gantry_omp_get_num_devices(void) { return gantry_device_numbers.count; }
static int gantry_omp_get_initial_device(void) { return gantry_device_numbers.count; }
