// No device has a copy of a static variable that only a callee names, not even the `host` device.
static int calls;
static const int weights[2] = {3, 4};

static int weigh(int i) {
    calls++; // error: calls
    return weights[i];
}

int main(void) {
    int result;
#pragma omp target map(from : result)
    result = weigh(1);
    return result - 4;
}
