package io.millrace.e2e.bench;

import static java.util.Objects.requireNonNull;

import io.millrace.platform.files.Folders;
import io.millrace.sandbox.programs.Child;
import io.millrace.sandbox.programs.Program;
import io.millrace.sandbox.programs.ProgramCache;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** What all of a benchmark's trials share. {@code root} is the checkout, which has been built. */
record Setup(Path root, ProgramCache toolbox, boolean profile, String javaOptions, Results results) {
    /** A trial has no network, so its programs are installed beforehand. */
    void installAll(boolean withArgo) throws IOException, InterruptedException {
        for (Program program : List.of(
                Program.ETCD,
                Program.KUBE_APISERVER,
                Program.KUBECTL,
                Program.KUSTOMIZE,
                Program.HELM,
                Program.SOPS,
                Program.GIT)) {
            toolbox.install(program);
        }
        if (withArgo) {
            toolbox.install(ArgoEngine.ARGOCD);
            toolbox.install(ArgoEngine.REDIS);
        }
    }

    /** An empty folder, which stays afterwards for its logs. */
    Path freshFolder(String name) throws IOException {
        Path folder = root.resolve("e2e/target/bench").resolve(name);
        Folders.delete(folder);
        return Files.createDirectories(folder);
    }

    /** Starts a program that sees none of the user's settings, with its output in {@code log}. */
    Child start(Path log, Map<String, String> variables, List<String> command) throws IOException {
        ProcessBuilder builder = new ProcessBuilder(command)
                .directory(requireNonNull(log.getParent()).toFile())
                .redirectErrorStream(true)
                .redirectOutput(ProcessBuilder.Redirect.appendTo(log.toFile()));
        builder.environment().keySet().removeIf(name -> !name.matches("PATH|HOME|XDG_CACHE_HOME|MILLRACE_CACHE_DIR"));
        builder.environment().put("JAVA_HOME", System.getProperty("java.home"));
        builder.environment().putAll(variables);
        return new Child(builder);
    }
}
