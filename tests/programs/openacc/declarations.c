// `declare`, `routine`, `host_data`, and the directives that choose a device.
// env: GANTRY_DEVICE=sim
#include <assert.h>
#include <openacc.h>

static int table[4] = {1, 2, 3, 4}, scale, linked[2] = {5, 6};
#pragma acc declare copyin(table) create(scale) link(linked)

#pragma acc routine seq
static int scaled(int i) { return table[i] * scale + linked[1]; }

static int *elsewhere;
#pragma acc declare deviceptr(elsewhere)
#pragma acc routine seq
static int first_elsewhere(void) { return elsewhere[0]; }

static void members_come_and_go(void) {
  int items[2] = {1, 2};
  struct { int n, *p; } s = {2, items};
#pragma acc enter data copyin(s.n, s.p[0:2])
#pragma acc serial present(s.n, s.p)
  s.p[1] += s.n;
#pragma acc exit data copyout(s.p[0:2])
  assert(items[1] == 4 && !acc_is_present(&s.p, sizeof s.p) && acc_is_present(&s.n, sizeof s.n));
#pragma acc exit data delete(s.n)

#pragma acc enter data copyin(s, items) attach(s.p)
#pragma acc exit data delete(s.p[0:2])
  assert(acc_is_present(&s, sizeof s));
#pragma acc exit data delete(s)
}

static int on_device(void) { return 1; }
#pragma acc routine(on_device) seq nohost
#pragma acc routine seq bind(on_device)
static int where(void) { return 0; }
#pragma acc routine seq bind("on_device")
static int where_by_string(void) { return 0; }

static int leaves_early(int *p, int n) {
#pragma acc declare copy(p[1:n])
  n = 0;
#pragma acc serial
  p[2] = 9;
  if (p[2] != 9) return acc_is_present(p + 1, 2 * sizeof *p);
  return 0;
}

int main(void) {
#pragma acc init device_type(nvidia) device_num(0)
#pragma acc set default_async(3)
  assert(acc_get_default_async() == 3);

  int result, a[4] = {0}, *p = a;
  scale = 10;
#pragma acc update device(scale) async
#pragma acc wait(3)
  scale = 0;
#pragma acc serial copyout(result) copyin(linked)
  result = scaled(2) + 100 * where() + 1000 * where_by_string();
  assert(result == 1136 && where() == 0);

  assert(leaves_early(a, 2) && a[2] == 9 && !acc_is_present(a + 1, sizeof *a));

#pragma acc data copy(p[2:2])
#pragma acc host_data use_device(p)
  {
    assert(p + 2 == acc_deviceptr(a + 2));
#pragma acc parallel loop deviceptr(p)
    for (int i = 2; i < 4; i++) {
#pragma acc cache(p[i:1])
      p[i]++;
    }
  }
  assert(a[2] == 10 && a[3] == 1);

  members_come_and_go();
  elsewhere = acc_copyin(&a[2], sizeof *a);
#pragma acc serial copyout(result)
  result = first_elsewhere() + elsewhere[0];
  assert(result == 20);
  acc_delete(&a[2], sizeof *a);

#pragma acc set device_type(host)
#pragma acc serial copyout(result)
  result = acc_on_device(acc_device_host);
  assert(result);
#pragma acc shutdown device_type(nvidia)
}
