// OpenACC's routines count, attach and copy as its clauses do.
#include <assert.h>
#include <openacc.h>
#include <string.h>

enum { SIZE = 4 * sizeof(int) };
struct Holder { int *p; };

static int *pointer_on_device(struct Holder *holder) {
  int *seen;
  acc_memcpy_from_device(&seen, acc_deviceptr(&holder->p), sizeof seen);
  return seen;
}

int main(void) {
  int rows[2][4] = {{1, 2, 3, 4}, {5, 6, 7, 8}}, *a = rows[0], *b = rows[1], on_device = 0, on_host = 1;
  acc_init(acc_device_default);
  assert(acc_on_device(acc_device_host) && acc_get_device_type() != acc_device_host);
#pragma acc serial copyout(on_device, on_host)
  on_device = acc_on_device(acc_device_not_host), on_host = acc_on_device(acc_device_host);
  assert(on_device == 1 && on_host == 0);

  int *copy = acc_copyin(a, SIZE);
  assert(acc_pcreate(a + 1, sizeof *a) == copy + 1 && acc_hostptr(copy + 3) == a + 3 && !acc_hostptr(copy + 4));
  a[0] = 0;
  acc_copyout(a, SIZE);
  assert(a[0] == 0 && acc_is_present(a, SIZE) && !acc_is_present(a + 1, SIZE));

  // A pointer that is attached to a new target starts counting again.
  struct Holder holder = {a};
  acc_copyin(&holder, sizeof holder);
  acc_attach((void **)&holder.p);
  acc_attach((void **)&holder.p);
  assert(pointer_on_device(&holder) == copy);
  holder.p = b;
  acc_attach((void **)&holder.p);
  assert(pointer_on_device(&holder) == copy);
  int *other = acc_create(b, SIZE);
  acc_attach((void **)&holder.p);
  assert(pointer_on_device(&holder) == other);
  acc_detach((void **)&holder.p);
  acc_detach((void **)&holder.p);
  assert(pointer_on_device(&holder) == b);

  // `finalize` cannot end what a region holds.
  acc_memcpy_device_async(other, copy, SIZE, 3);
#pragma acc data copyout(b[0:4])
  {
    acc_delete_finalize(b, SIZE);
    assert(acc_is_present(b, SIZE));
  }
  assert(b[0] == 1 && b[3] == 4 && !acc_is_present(b, SIZE));

  void *own = acc_malloc(SIZE);
  acc_map_data(b, own, SIZE);
  acc_delete_finalize(b, SIZE);
  assert(acc_deviceptr(b) == own);
  acc_unmap_data(b);
  acc_free(own);

  acc_device_t type = acc_get_device_type();
  assert(acc_get_num_devices(type) == 1 && acc_get_num_devices(acc_device_radeon) == 0);
  assert(strcmp(acc_get_property_string(0, type, acc_property_vendor), "gantry") == 0);
  assert(acc_get_property(0, type, acc_property_free_memory) <= acc_get_property(0, type, acc_property_memory));
  acc_set_device_type(acc_device_host);
  assert(acc_get_device_type() == acc_device_host && acc_copyin(b, SIZE) == b);
  acc_set_device_type(type);
  assert(acc_is_present(a, SIZE));
  acc_shutdown(type);
  assert(!acc_is_present(a, SIZE));
  return 0;
}
