/* Turns a linked PowerPC Linux executable into an LV2 one, in place. Each 24-byte function descriptor gets the
   console's 8-byte form in its unused last word, as in PSL1GHT's programs, and the entry points at that form. */
#include <elf.h>
#include <endian.h>
#include <err.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

int main(int count, char **arguments) {
    int file = count == 2 ? open(arguments[1], O_RDWR) : -1;
    char *image = mmap(0, lseek(file, 0, SEEK_END), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (image == MAP_FAILED) err(2, "usage: to_ps3 FILE");
    Elf64_Ehdr *header = (Elf64_Ehdr *)image;
    Elf64_Shdr *sections = (Elf64_Shdr *)(image + be64toh(header->e_shoff));
    const char *names = image + be64toh(sections[be16toh(header->e_shstrndx)].sh_offset);
    for (Elf64_Shdr *section = sections; section < sections + be16toh(header->e_shnum); section++) {
        if (strcmp(names + be32toh(section->sh_name), ".opd")) continue;
        uint32_t(*descriptors)[6] = (void *)(image + be64toh(section->sh_offset));
        for (size_t i = 0; i < be64toh(section->sh_size) / 24; i++)
            descriptors[i][4] = descriptors[i][1], descriptors[i][5] = descriptors[i][3];
    }
    header->e_entry = htobe64(be64toh(header->e_entry) + 16);
    header->e_ident[EI_OSABI] = 0x66;
    return 0;
}
