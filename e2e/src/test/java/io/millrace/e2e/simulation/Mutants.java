package io.millrace.e2e.simulation;

import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import net.bytebuddy.ByteBuddy;
import net.bytebuddy.asm.Advice;
import net.bytebuddy.dynamic.ClassFileLocator;
import net.bytebuddy.implementation.bytecode.assign.Assigner;
import net.bytebuddy.matcher.ElementMatchers;
import net.bytebuddy.pool.TypePool;
import org.jspecify.annotations.Nullable;

/** Loads Millrace and the simulation a second time, with a way to skip the body of each {@link Safeguard}'s method. */
public final class Mutants extends ClassLoader {
    private static final ThreadLocal<Safeguard> MISSING = new ThreadLocal<>();

    private final ClassFileLocator files = ClassFileLocator.ForClassLoader.of(getParent());

    Mutants() {
        super(Mutants.class.getClassLoader());
    }

    /** The safeguard that this thread runs without, if this is its method. */
    public static @Nullable Safeguard missing(String method) {
        Safeguard missing = MISSING.get();
        return missing != null && missing.method.equals(method) ? missing : null;
    }

    /** Runs a schedule without the safeguard, and returns the invariant that breaks; empty if none does. */
    String run(Safeguard missing, long seed, Path folder) {
        MISSING.set(missing);
        try {
            Method run = loadClass(Schedule.class.getName()).getDeclaredMethod("run", long.class, Path.class);
            run.setAccessible(true);
            run.invoke(null, seed, folder);
            return "";
        } catch (InvocationTargetException e) {
            return String.valueOf(e.getCause().getMessage());
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("cannot load the simulation", e);
        } finally {
            MISSING.remove();
        }
    }

    @Override
    protected synchronized Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        // Avro caches the events' classes by name.
        if (!name.matches("io\\.millrace\\.(?!events\\.|schemas\\.).*")
                || List.of(Mutants.class.getName(), Safeguard.class.getName()).contains(name)) {
            return super.loadClass(name, resolve);
        }
        Class<?> loaded = findLoadedClass(name);
        if (loaded != null) {
            return loaded;
        }
        try {
            byte[] code = code(name);
            return defineClass(name, code, 0, code.length);
        } catch (IOException | IllegalStateException e) {
            throw new ClassNotFoundException(name, e);
        }
    }

    private byte[] code(String name) throws IOException {
        String[] methods = Stream.of(Safeguard.values())
                .map(safeguard -> safeguard.method)
                .filter(method -> method.startsWith(name + "."))
                .map(method -> method.substring(name.length() + 1))
                .toArray(String[]::new);
        return methods.length == 0
                ? files.locate(name).resolve()
                : new ByteBuddy()
                        .decorate(TypePool.Default.of(files).describe(name).resolve(), files)
                        .visit(Advice.to(Skip.class).on(ElementMatchers.namedOneOf(methods)))
                        .make()
                        .getBytes();
    }

    /** Its code is copied around each safeguard's own. */
    static final class Skip {
        private Skip() {}

        @Advice.OnMethodEnter(skipOn = Advice.OnNonDefaultValue.class)
        static @Nullable Safeguard enter(@Advice.Origin("#t.#m") String method) {
            return missing(method);
        }

        @Advice.OnMethodExit
        @SuppressWarnings("UnusedVariable") // The assignment sets the method's result.
        static void exit(
                @Advice.Enter @Nullable Safeguard skipped,
                @Advice.Return(readOnly = false, typing = Assigner.Typing.DYNAMIC) Object result) {
            if (skipped != null) {
                result = skipped.result;
            }
        }
    }
}
