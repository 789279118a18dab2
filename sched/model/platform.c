#include "model/platform.h"

#include <string.h>

const char *const common_platforms[] = {
    "x86_64-pc-linux-gnu",
    "i686-pc-linux-gnu",
    "aarch64-unknown-linux-gnu",
    "arm-unknown-linux-gnueabihf",
    "arm-unknown-linux-gnueabi",
    "powerpc64le-unknown-linux-gnu",
    "riscv64-unknown-linux-gnu",
    "x86_64-pc-linux-musl",
    "windows_x86_64",
    "windows_intelx86",
    "windows_arm64",
    "arm64-apple-darwin",
    "x86_64-apple-darwin",
    "i686-apple-darwin",
    "powerpc-apple-darwin",
    "aarch64-android-linux-gnu",
    "arm-android-linux-gnu",
    "x86_64-android-linux-gnu",
    "x86-android-linux-gnu",
    "x86_64-pc-freebsd",
    NULL,
};

bool platform_is_64_bit(const char *platform)
{
    return strstr(platform, "64");
}
