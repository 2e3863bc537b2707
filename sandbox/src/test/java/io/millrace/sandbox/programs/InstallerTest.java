package io.millrace.sandbox.programs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.platform.text.Digests;
import io.millrace.sandbox.LocalServer;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The release and the installer are mocks, for their faults. Every test that runs a program uses the real installer. */
class InstallerTest {
    @TempDir
    Path folder;

    @Test
    void micromambaIsKeptOnlyIfItsChecksumIsRight() throws Exception {
        Path target = folder.resolve("micromamba");
        try (LocalServer release = LocalServer.http(0, exchange -> {
            // A release's download is a redirect.
            exchange.getResponseHeaders().add("Location", "/file");
            exchange.sendResponseHeaders(exchange.getRequestURI().getPath().equals("/file") ? 200 : 302, 0);
            exchange.getResponseBody().write("program".getBytes(UTF_8));
            exchange.close();
        })) {
            URI url = URI.create(release.url() + "/download");

            assertThatThrownBy(() -> new Micromamba(url, Digests.of("another")).download(target))
                    .hasMessageContaining("its checksum is " + Digests.of("program"));
            assertThat(folder).isEmptyDirectory();

            new Micromamba(url, Digests.of("program")).download(target);
            assertThat(target).hasContent("program").isExecutable();
        }
    }

    @Test
    void aFailedInstallSaysWhyAndIsNotTakenForDone() throws IOException {
        Path conda = Files.writeString(
                folder.resolve("conda"), "#!/bin/sh\nmkdir -p \"$5/bin\"\necho \"no space for $*\"\nexit 1\n");
        Files.setPosixFilePermissions(conda, PosixFilePermissions.fromString("rwx------"));
        ProgramCache programs = new ProgramCache(
                Map.of(
                        "PATH",
                        folder.toString(),
                        "MILLRACE_CACHE_DIR",
                        folder.resolve("cache").toString()),
                line -> {});

        for (int attempt = 0; attempt < 2; attempt++) {
            assertThatThrownBy(() -> programs.install(Program.ETCD))
                    .hasMessageContainingAll(
                            "cannot install etcd=", "no space for create", "--override-channels --channel conda-forge");
        }
    }
}
