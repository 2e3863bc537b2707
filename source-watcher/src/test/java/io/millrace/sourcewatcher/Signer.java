package io.millrace.sourcewatcher;

import io.millrace.sandbox.programs.Child;
import io.millrace.sandbox.programs.Program;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;

/** The real cosign with a key of its own, and with no transparency log or other service. */
public final class Signer {
    private final Path folder;

    public Signer(Path folder) throws Exception {
        this.folder = folder;
        cosign("generate-key-pair");
    }

    public String publicKey() throws IOException {
        return Files.readString(folder.resolve("cosign.pub"));
    }

    /** {@code bundle} chooses the form of cosign 3. */
    public void sign(String image, boolean bundle) throws Exception {
        cosign(
                "sign",
                "--yes",
                "--key=cosign.key",
                "--use-signing-config=false",
                "--tlog-upload=false",
                "--new-bundle-format=" + bundle,
                "--allow-http-registry",
                image);
    }

    private void cosign(String... arguments) throws Exception {
        // Should it call out after all, the call ends at a closed port on loopback.
        Child.run(
                FetchFixture.TOOLBOX.install(Program.of("cosign", "cosign=3.0.4")),
                folder,
                Map.of("COSIGN_PASSWORD", "", "HTTPS_PROXY", "http://127.0.0.1:1"),
                arguments);
    }
}
