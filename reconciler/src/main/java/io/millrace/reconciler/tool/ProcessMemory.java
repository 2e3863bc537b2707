package io.millrace.reconciler.tool;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.management.HotSpotDiagnosticMXBean;
import com.sun.management.OperatingSystemMXBean;
import com.sun.management.VMOption;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Reads what processes hold from Linux's {@code /proc}. Elsewhere each seems to hold nothing. */
final class ProcessMemory {
    private static final Pattern OWN_PAGES = Pattern.compile("RssAnon:\\s*([0-9]+) kB");
    private static final Pattern ALL_PAGES = Pattern.compile("VmRSS:\\s*([0-9]+) kB");
    private static final boolean LISTS_CHILDREN = Files.exists(Path.of("/proc/thread-self/children"));

    private ProcessMemory() {}

    /** The pages of a program's own file do not count, since all who run it share them and the kernel can drop them. */
    static long of(long pid) {
        String status = read("/proc/" + pid + "/status");
        return Stream.of(OWN_PAGES, ALL_PAGES)
                .flatMap(field -> field.matcher(status).results())
                .mapToLong(found -> Long.parseLong(found.group(1)) << 10)
                .findFirst()
                .orElse(0);
    }

    /** What the children of a shell hold. The JDK finds them only by reading every process. */
    static long ofChildren(long pid) {
        Stream<Long> children = LISTS_CHILDREN
                ? Stream.of(read("/proc/" + pid + "/task/" + pid + "/children").split(" ", -1))
                        .filter(word -> !word.isBlank())
                        .map(Long::valueOf)
                : ProcessHandle.of(pid).stream()
                        .flatMap(ProcessHandle::children)
                        .map(ProcessHandle::pid);
        return children.mapToLong(ProcessMemory::of).sum();
    }

    /** The memory limit of this process's container, or what {@code -XX:MaxRAM} says instead; empty if there is none. */
    static OptionalLong containerLimit() {
        Optional<VMOption> given = Optional.ofNullable(
                        ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class))
                .map(jvm -> jvm.getVMOption("MaxRAM"))
                .filter(option -> option.getOrigin() == VMOption.Origin.VM_CREATION
                        || option.getOrigin() == VMOption.Origin.ENVIRON_VAR);
        if (given.isPresent()) {
            return OptionalLong.of(Long.parseLong(given.get().getValue()));
        }
        // The JDK gives the container's limit where there is one, and the machine's memory otherwise.
        long available =
                ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class).getTotalMemorySize();
        Matcher machine = Pattern.compile("MemTotal:\\s*([0-9]+) kB").matcher(read("/proc/meminfo"));
        return machine.find() && available < (Long.parseLong(machine.group(1)) << 10) * 0.99
                ? OptionalLong.of(available)
                : OptionalLong.empty();
    }

    /** Empty for a process that has ended. */
    private static String read(String file) {
        try (InputStream in = new FileInputStream(file)) {
            return new String(in.readAllBytes(), UTF_8);
        } catch (IOException e) {
            return "";
        }
    }
}
