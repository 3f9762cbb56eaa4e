/* sys_memory, containers, the mmapper and sys_vm. */
#include "lv2.h"

enum { SMALL = 0x200, LARGE = 0x400, KIB64 = 1 << 16, MIB = 1 << 20, AREA = 256 << 20, PROTECT_READ = 0x80000 };
#define WORD(address) (*(volatile u32 *)POINTER(address))

static u32 left(void) {
    u32 sizes[2];
    return SYSCALL(MEMORY_SIZE, sizes), sizes[1];
}

static void check_pages(void) {
    struct { u64 protection, accessors; u32 page_size, padding; } page;
    u32 small, large, before = left();
    CHECK(SYSCALL(MEMORY_ALLOCATE, KIB64, LARGE, &large), EALIGN);
    CHECK(SYSCALL(MEMORY_ALLOCATE, MIB, SMALL | LARGE, &large), EINVAL);
    CHECK(SYSCALL(MEMORY_ALLOCATE, 240 * MIB, LARGE, &large), ENOMEM);
    CHECK(SYSCALL(MEMORY_ALLOCATE, MIB, LARGE, BAD_POINTER), EFAULT);
    CHECK(SYSCALL(MEMORY_ALLOCATE, KIB64, SMALL, &small) ?: small, 0x20000000);
    CHECK(SYSCALL(MEMORY_ALLOCATE, MIB, LARGE, &large) ?: large, 0x30000000);
    CHECK(before - left(), MIB + KIB64);
    CHECK(SYSCALL(MEMORY_PAGE_ATTRIBUTE, small, &page) ?: page.page_size, KIB64);
    CHECK(SYSCALL(MEMORY_PAGE_ATTRIBUTE, "constant", &page) ?: page.protection, PROTECT_READ);
    WORD(large) = 5;
    CHECK(SYSCALL(MEMORY_FREE, large + KIB64), EINVAL);
    CHECK(SYSCALL(MEMORY_FREE, large) ?: SYSCALL(MEMORY_PAGE_ATTRIBUTE, large, &page), EINVAL);
    CHECK(SYSCALL(MEMORY_ALLOCATE, MIB, LARGE, &large) ?: WORD(large), 0);
    CHECK(SYSCALL(MEMORY_FREE, large) ?: SYSCALL(MEMORY_FREE, small), 0);
}

static void check_containers(void) {
    u32 container, address, sizes[2];
    CHECK(SYSCALL(CONTAINER_CREATE, &container, KIB64), ENOMEM);
    CHECK(SYSCALL(CONTAINER_CREATE, &container, 2 * MIB + KIB64), 0);
    CHECK(SYSCALL(MEMORY_ALLOCATE_FROM, 3 * MIB, container, LARGE, &address), ENOMEM);
    CHECK(SYSCALL(MEMORY_ALLOCATE_FROM, KIB64, container, SMALL, &address), 0);
    CHECK(SYSCALL(CONTAINER_SIZE, sizes, container) ?: memcmp(sizes, (u32[]){2 * MIB, 2 * MIB - KIB64}, 8), 0);
    CHECK(SYSCALL(CONTAINER_DESTROY, container), EBUSY);
    CHECK(SYSCALL(MEMORY_FREE, address) ?: SYSCALL(CONTAINER_DESTROY, container), 0);
    CHECK(SYSCALL(MEMORY_ALLOCATE_FROM, KIB64, container, SMALL, &address), ESRCH);
}

static void check_mmapper(void) {
    u32 area, block, second, unmapped;
    CHECK(SYSCALL(AREA_ALLOCATE, MIB, SMALL, 0, &area), EALIGN);
    CHECK(SYSCALL(AREA_ALLOCATE, AREA, SMALL, 0, &area) ?: area % AREA, 0);
    CHECK(USER(sys_mmapper_allocate_memory, 100, SMALL, &block), EALIGN);
    CHECK(USER(sys_mmapper_allocate_memory, KIB64, SMALL, &block), 0);
    CHECK(USER(sys_mmapper_map_memory, area + 4096, block, 0), EALIGN);
    CHECK(USER(sys_mmapper_map_memory, 0x30000000, block, 0), EINVAL);
    CHECK(USER(sys_mmapper_map_memory, area, block, 0) ?: USER(sys_mmapper_map_memory, area, block, 0), EBUSY);
    CHECK(SYSCALL(AREA_SEARCH_AND_MAP, area, block, PROTECT_READ, &second) ?: second, area + KIB64);
    WORD(area + 8) = 77;
    CHECK(WORD(second + 8), 77);
    /* Code that is read-only where it runs is rewritten through the other mapping. */
    WORD(area + 4) = 0x4e800020; /* blr */
    for (u32 version = 1; version <= 2; version++) {
        WORD(area) = 0x38600000 | version; /* li r3 */
        register u64 result __asm__("r3");
        __asm__ volatile("mtctr %1; bctrl" : "=r"(result) : "r"((u64)second) : "ctr", "lr", "memory");
        u64 returned = result;
        CHECK(returned, version);
    }
    CHECK(SYSCALL(MEMORY_SIZE, second), EFAULT);
    CHECK(USER(sys_mmapper_free_memory, block), EBUSY);
    CHECK(SYSCALL(AREA_FREE, area), EBUSY);
    CHECK(USER(sys_mmapper_unmap_memory, area, &unmapped) ?: unmapped, block);
    CHECK(USER(sys_mmapper_unmap_memory, area, &unmapped), EINVAL);
    CHECK(USER(sys_mmapper_unmap_memory, second, &unmapped) ?: USER(sys_mmapper_free_memory, block), 0);
    CHECK(SYSCALL(AREA_FREE, area) ?: SYSCALL(AREA_FREE, area), EINVAL);
    CHECK(SYSCALL(AREA_ALLOCATE_FIXED) ?: SYSCALL(AREA_ALLOCATE_FIXED), EEXIST);
}

static void check_vm(void) {
    u32 area, statistics[12];
    u64 state;
    CHECK(SYSCALL(VM_MAP, MIB, MIB, -1, SMALL, 1, &area), EINVAL);
    CHECK(SYSCALL(VM_MAP, 64 * MIB, MIB, 5, SMALL, 1, &area), ESRCH);
    CHECK(SYSCALL(VM_MAP, 64 * MIB, MIB, -1, SMALL, 1, &area), 0);
    WORD(area + 64 * MIB - 4) = 9;
    CHECK(SYSCALL(VM_LOCK, area + 64 * MIB - 4, 4) ?: SYSCALL(VM_LOCK, area + 64 * MIB - 4, 5), EINVAL);
    CHECK(SYSCALL(VM_TEST, area, 4, &state) ?: state, 2);
    CHECK(SYSCALL(VM_RETURN, area, KIB64), EBUSY);
    CHECK(SYSCALL(VM_APPEND, area, MIB) ?: SYSCALL(VM_STATISTICS, area, statistics) ?: statistics[8], 2 * MIB);
    CHECK(SYSCALL(VM_UNMAP, area) ?: SYSCALL(VM_UNMAP, area), EINVAL);
}

int main(void) {
    u32 before = left();
    check_pages();
    check_containers();
    check_mmapper();
    check_vm();
    CHECK(left(), before);
    return 0;
}
