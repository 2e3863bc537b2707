package io.millrace.reconciler.tool;

import com.sun.jna.Library;
import com.sun.jna.Memory;
import com.sun.jna.Native;
import io.millrace.platform.work.Threads;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;

/** Starts a process that can read one folder, write nowhere and, from Linux 6.7 on, open no TCP connection. */
final class Landlock {
    private static final long CREATE_RULESET = 444;
    private static final long ADD_RULE = 445;
    private static final long RESTRICT_SELF = 446;
    private static final long ASK_VERSION = 1;
    private static final long RULE_PATH_BENEATH = 1;
    private static final long RULE_NET_PORT = 2;
    private static final long TCP_CONNECT = 2;
    private static final int SET_NO_NEW_PRIVS = 38;
    private static final int O_PATH_CLOEXEC = 0x200000 | 0x80000;

    private static final long EXECUTE = 1;
    private static final long WRITE_FILE = 1 << 1;
    private static final long READ_FILE = 1 << 2;
    private static final long READ_DIR = 1 << 3;
    private static final long MAKE_DIR = 1 << 7;
    private static final long TCP_BIND_AND_CONNECT = 3;

    private static final List<String> SYSTEM_LIBRARIES = List.of("/lib", "/lib64", "/usr/lib", "/usr/lib64");

    /** The calls of the C library that Landlock needs. */
    public interface LibC extends Library {
        long syscall(long number, Object... arguments);

        int prctl(int option, Object... arguments);

        int open(String path, int flags);

        int close(int descriptor);
    }

    /** Loaded at first use, and only once. */
    private static final class Loaded {
        static final LibC LIBC = Native.load("c", LibC.class);
    }

    private Landlock() {}

    /** The kernel's Landlock version; 0 where there is none. */
    static int version() {
        if (!System.getProperty("os.name").equals("Linux")) {
            return 0;
        }
        try {
            return (int) Math.max(0, libc().syscall(CREATE_RULESET, 0L, 0L, ASK_VERSION));
        } catch (LinkageError e) {
            // JNA cannot unpack its library where the temporary folder is read-only.
            return 0;
        }
    }

    /**
     * A restriction cannot be lifted and passes to children, so a throwaway thread takes it and starts the process.
     * The JDK's process reaper may be born of that thread and keep the restriction, and so would any pool thread that
     * {@code Process.onExit} starts from it: wait for processes with {@code waitFor}.
     */
    static Process start(ProcessBuilder builder, Path program, Path folder, Optional<Tool.Reach> reach)
            throws IOException {
        CompletableFuture<Process> started = new CompletableFuture<>();
        Threads.start("landlock", () -> {
            try {
                restrictThisThread(program, folder, reach);
                started.complete(builder.start());
            } catch (IOException | RuntimeException | LinkageError e) {
                started.completeExceptionally(e);
            }
        });
        try {
            return started.join();
        } catch (CompletionException e) {
            throw new IOException("cannot start " + program.getFileName() + " confined", e);
        }
    }

    private static void restrictThisThread(Path program, Path folder, Optional<Tool.Reach> reach) throws IOException {
        LibC libc = libc();
        int version = version();
        int ruleset;
        try (Memory handled = new Memory(16)) {
            // Version 1 knows 13 rights on files; 2 and 3 each add one.
            handled.setLong(0, (1L << (12 + Math.min(version, 3))) - 1);
            handled.setLong(8, version >= 4 ? TCP_BIND_AND_CONNECT : 0);
            ruleset = (int) check("create_ruleset", libc.syscall(CREATE_RULESET, handled, 16L, 0L));
        }
        try {
            allow(libc, ruleset, folder, READ_FILE | READ_DIR | (reach.isPresent() ? WRITE_FILE | MAKE_DIR : 0));
            if (reach.isPresent()) {
                allow(libc, ruleset, reach.get(), version);
            }
            allow(libc, ruleset, program, READ_FILE | EXECUTE);
            allow(libc, ruleset, Path.of(System.getProperty("java.home"), "lib", "jspawnhelper"), READ_FILE | EXECUTE);
            // Unless it can list its descriptors, the JDK's helper closes every possible one, and there may be a
            // million.
            allow(libc, ruleset, Path.of("/proc"), READ_DIR);
            allow(libc, ruleset, Path.of("/etc/ld.so.cache"), READ_FILE);
            allow(libc, ruleset, Path.of("/dev/null"), READ_FILE | WRITE_FILE);
            for (String libraries : SYSTEM_LIBRARIES) {
                allow(libc, ruleset, Path.of(libraries), READ_FILE | EXECUTE);
            }
            check("no_new_privs", libc.prctl(SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L));
            check("restrict_self", libc.syscall(RESTRICT_SELF, (long) ruleset, 0L));
        } finally {
            libc.close(ruleset);
        }
    }

    private static void allow(LibC libc, int ruleset, Tool.Reach reach, int version) throws IOException {
        for (Path helper : reach.helpers()) {
            allow(libc, ruleset, helper, READ_FILE | EXECUTE);
        }
        if (version >= 4) {
            try (Memory rule = new Memory(16)) {
                rule.setLong(0, TCP_CONNECT);
                rule.setLong(8, reach.port());
                check("add_rule for a port", libc.syscall(ADD_RULE, (long) ruleset, RULE_NET_PORT, rule, 0L));
            }
        }
    }

    private static void allow(LibC libc, int ruleset, Path path, long rights) throws IOException {
        if (!Files.exists(path)) {
            return;
        }
        int descriptor = (int) check("open " + path, libc.open(path.toString(), O_PATH_CLOEXEC));
        try (Memory rule = new Memory(12)) {
            rule.setLong(0, rights);
            rule.setInt(8, descriptor);
            check("add_rule " + path, libc.syscall(ADD_RULE, (long) ruleset, RULE_PATH_BENEATH, rule, 0L));
        } finally {
            libc.close(descriptor);
        }
    }

    private static long check(String call, long result) throws IOException {
        if (result < 0) {
            throw new IOException("Landlock: " + call + " failed with errno " + Native.getLastError());
        }
        return result;
    }

    private static LibC libc() {
        return Loaded.LIBC;
    }
}
