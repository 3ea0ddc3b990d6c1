// What a C library that speaks DLPack might offer: kernels, a producer and a consumer.

#include <dlpack/dlpack.h>
#include <stdbool.h>
#include <stdlib.h>

static bool is_float_matrix(const DLTensor *t) {
    return t->device.device_type == kDLCPU && t->ndim == 2 && t->dtype.code == kDLFloat &&
           t->dtype.bits == 32 && t->dtype.lanes == 1;
}

static float *at(const DLTensor *t, int64_t row, int64_t col) {
    return (float *)((char *)t->data + t->byte_offset) + row * t->strides[0] + col * t->strides[1];
}

// out = x * factor + offset
int scale_and_shift(const DLTensor *x, float factor, int64_t offset, DLTensor *out) {
    if (!is_float_matrix(x) || !is_float_matrix(out)) return -1;
    if (x->shape[0] != out->shape[0] || x->shape[1] != out->shape[1]) return -2;
    for (int64_t row = 0; row < x->shape[0]; row++)
        for (int64_t col = 0; col < x->shape[1]; col++)
            *at(out, row, col) = *at(x, row, col) * factor + (float)offset;
    return 0;
}

void clear_diagonal(DLTensor *out) {
    for (int64_t k = 0; is_float_matrix(out) && k < out->shape[0] && k < out->shape[1]; k++)
        *at(out, k, k) = 0;
}

// Takes a float matrix, and gives its last element.
float consume(DLManagedTensor *managed) {
    const DLTensor *t = &managed->dl_tensor;
    float last = *at(t, t->shape[0] - 1, t->shape[1] - 1);
    managed->deleter(managed);
    return last;
}

typedef struct {
    DLManagedTensor managed;
    int64_t shape[2];
    int16_t elements[7];
} Produced;

static void release(DLManagedTensor *managed) {
    ++*(int *)managed->manager_ctx;
    free(managed);
}

// [[1, 2, 3], [4, 5, 6]], with null strides and a byte offset. Its deleter counts in `releases`.
DLManagedTensor *produce(int *releases) {
    Produced *p = malloc(sizeof *p);
    if (!p) abort();
    *p = (Produced){.shape = {2, 3}, .elements = {0, 1, 2, 3, 4, 5, 6}};
    DLTensor tensor = {p->elements, {kDLCPU, 0}, 2, {kDLInt, 16, 1}, p->shape, NULL, sizeof(int16_t)};
    p->managed = (DLManagedTensor){tensor, releases, release};
    return &p->managed;
}
