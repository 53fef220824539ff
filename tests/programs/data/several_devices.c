// Each device has its own data, and both dialects agree on which is the current one.
// env: GANTRY_DEVICE_COUNT=3 ACC_DEVICE_NUM=1
#include <assert.h>
#include <omp.h>
#include <openacc.h>

int main(void) {
  int value = 0, host = omp_get_initial_device();
  assert(omp_get_num_devices() == 3 && acc_get_num_devices(acc_device_not_host) == 3);
  assert(omp_get_default_device() == 1 && acc_get_device_num(acc_device_not_host) == 1);
  for (int device = 0; device < 3; device++) {
    acc_set_device_num(device, acc_device_not_host);
    assert(!acc_is_present(&value, sizeof value));
    acc_create(&value, sizeof value);
#pragma omp target map(alloc : value)
    value = 10 + device;
  }

  omp_depend_t after;
#pragma omp depobj(after) depend(inout : value)
#pragma omp parallel num_threads(2)
#pragma omp single
  {
    assert(!omp_target_memcpy_async(omp_get_mapped_ptr(&value, 2), omp_get_mapped_ptr(&value, 0), 4, 0, 0, 2, 0, 1, &after));
    assert(!omp_target_memcpy_async(&value, omp_get_mapped_ptr(&value, 2), 4, 0, 0, host, 2, 1, &after));
  }
  assert(value == 10);
#pragma omp target update from(value) device(1)
  assert(value == 11 && !omp_target_is_accessible(&value, 4, 0) && omp_target_is_accessible(&value, 4, host));
  return 0;
}
