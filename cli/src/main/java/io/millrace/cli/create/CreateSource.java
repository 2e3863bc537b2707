package io.millrace.cli.create;

import io.millrace.cli.resources.Kind;
import io.millrace.platform.service.Refusal;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code millrace create source}. */
@Command(
        name = "source",
        description = "Create or update a source.",
        subcommands = {
            CreateSource.Git.class,
            CreateSource.Bucket.class,
            CreateSource.Oci.class,
            CreateSource.Helm.class
        })
final class CreateSource {
    private CreateSource() {}

    /** The flags of every source. */
    static final class Common {
        @Option(names = "--secret-ref", paramLabel = "SECRET", description = "The Secret with its credentials.")
        private String secret = "";

        @Option(names = "--fetch-timeout", paramLabel = "DURATION", description = "How long a fetch may take.")
        private @Nullable Duration timeout;

        @Mixin
        CreateOptions options = new CreateOptions();

        SpecBuilder fields() {
            return new SpecBuilder().set("secretRef.name", secret).set("timeout", timeout);
        }
    }

    /** The flags of the sources that hold files. */
    static final class Tree {
        @Option(
                names = "--ignore-paths",
                split = ",",
                paramLabel = "PATTERN",
                description = "Files to leave out, as in .gitignore.")
        private List<String> ignore = new ArrayList<>();

        @Option(names = "--proxy-secret-ref", paramLabel = "SECRET", description = "The Secret with a proxy's address.")
        private String proxy = "";

        @Option(names = "--provider", paramLabel = "NAME", description = "Whose way of signing in to use.")
        private String provider = "";

        SpecBuilder addTo(SpecBuilder fields, String usualProvider) {
            return fields.set("ignore", String.join("\n", ignore))
                    .set("proxySecretRef.name", proxy)
                    .set("provider", provider.isEmpty() ? usualProvider : provider);
        }
    }

    /** Credentials for HTTP, which go into a Secret. */
    static final class Login {
        @Option(
                names = {"-u", "--username"},
                paramLabel = "NAME",
                description = "For basic authentication.")
        private String username = "";

        @Option(
                names = {"-p", "--password"},
                paramLabel = "PASSWORD",
                description = "For basic authentication. Other users of this machine can see it; prefer --secret-ref.")
        private String password = "";

        @Option(names = "--ca-file", paramLabel = "FILE", description = "The server's certificate authority.")
        private @Nullable Path authority;

        Map<String, String> secret() throws IOException {
            return Map.of(
                    "username",
                    username,
                    "password",
                    password,
                    "ca.crt",
                    authority == null ? "" : Files.readString(authority));
        }
    }

    @Command(
            name = "git",
            description = "Create or update a GitRepository.",
            sortOptions = false,
            footer = "%nExample: millrace create source git app --url https://example.com/shop/app --branch main")
    static final class Git implements Callable<Integer> {
        @Option(names = "--url", required = true, paramLabel = "URL", description = "An http, https or ssh URL.")
        private String url = "";

        @Option(names = "--branch", paramLabel = "NAME", description = "Follow a branch.")
        private String branch = "";

        @Option(names = "--tag", paramLabel = "NAME", description = "Follow a tag.")
        private String tag = "";

        @Option(names = "--tag-semver", paramLabel = "RANGE", description = "Follow the highest tag in a range.")
        private String semver = "";

        @Option(names = "--ref-name", paramLabel = "REF", description = "Follow any ref.")
        private String ref = "";

        @Option(names = "--commit", paramLabel = "HASH", description = "Stay at a commit.")
        private String commit = "";

        @Option(names = "--recurse-submodules", description = "Include submodules.")
        private boolean submodules;

        @Option(
                names = "--sparse-checkout-paths",
                split = ",",
                paramLabel = "DIR",
                description = "Include only these folders.")
        private List<String> sparse = new ArrayList<>();

        @Mixin
        private Login login = new Login();

        @Mixin
        private Tree tree = new Tree();

        @Mixin
        private Common common = new Common();

        @Override
        public Integer call() throws IOException, InterruptedException {
            SpecBuilder fields = tree.addTo(common.fields(), "")
                    .set(
                            "url",
                            SpecBuilder.matching(
                                    "--url",
                                    url,
                                    "(https?|ssh)://.+",
                                    "an http, https or ssh URL, such as ssh://git@host/org/repository"))
                    .set("recurseSubmodules", submodules)
                    .set("sparseCheckout", sparse);
            Map.Entry<String, String> first = Stream.of(
                            Map.entry("commit", commit),
                            Map.entry("name", ref),
                            Map.entry("semver", semver),
                            Map.entry("tag", tag),
                            Map.entry("branch", branch))
                    .filter(entry -> !entry.getValue().isEmpty())
                    .findFirst()
                    .orElseThrow(() -> new Refusal(
                            "a Git ref is required; give --branch, --tag, --tag-semver, --ref-name or --commit"));
            return common.options.create(
                    Kind.GIT,
                    fields.set("ref." + first.getKey(), first.getValue())
                            .set("ref.branch", commit.isEmpty() ? "" : branch),
                    login.secret());
        }
    }

    @Command(
            name = "bucket",
            description = "Create or update a Bucket.",
            sortOptions = false,
            footer =
                    "%nExample: millrace create source bucket app --bucket-name app --endpoint s3.example.com --secret-ref s3")
    static final class Bucket implements Callable<Integer> {
        @Option(names = "--bucket-name", required = true, paramLabel = "NAME", description = "The bucket.")
        private String bucket = "";

        @Option(names = "--endpoint", required = true, paramLabel = "HOST[:PORT]", description = "The store.")
        private String endpoint = "";

        @Option(names = "--region", paramLabel = "REGION", description = "The bucket's region.")
        private String region = "";

        @Option(names = "--insecure", description = "Use HTTP.")
        private boolean insecure;

        @Option(names = "--access-key", paramLabel = "KEY", description = "The access key.")
        private String accessKey = "";

        @Option(
                names = "--secret-key",
                paramLabel = "KEY",
                description = "The secret key. Other users of this machine can see it; prefer --secret-ref.")
        private String secretKey = "";

        @Mixin
        private Tree tree = new Tree();

        @Mixin
        private Common common = new Common();

        @Override
        public Integer call() throws IOException, InterruptedException {
            return common.options.create(
                    Kind.BUCKET,
                    tree.addTo(common.fields(), "generic")
                            .set("bucketName", bucket)
                            .set("endpoint", endpoint)
                            .set("region", region)
                            .set("insecure", insecure),
                    Map.of("accesskey", accessKey, "secretkey", secretKey));
        }
    }

    @Command(
            name = "oci",
            description = "Create or update an OCIRepository.",
            sortOptions = false,
            footer = "%nExample: millrace create source oci app --url oci://example.com/shop/app --tag-semver '1.x'")
    static final class Oci implements Callable<Integer> {
        @Option(names = "--url", required = true, paramLabel = "URL", description = "An oci URL with no tag.")
        private String url = "";

        @Option(names = "--tag", paramLabel = "NAME", description = "Follow a tag.")
        private String tag = "";

        @Option(names = "--tag-semver", paramLabel = "RANGE", description = "Follow the highest tag in a range.")
        private String semver = "";

        @Option(names = "--digest", paramLabel = "DIGEST", description = "Stay at a digest.")
        private String digest = "";

        @Option(names = "--insecure", description = "Use HTTP.")
        private boolean insecure;

        @Option(names = "--cert-ref", paramLabel = "SECRET", description = "The Secret with TLS certificates.")
        private String certificates = "";

        @Option(
                names = "--service-account",
                paramLabel = "NAME",
                description = "The service account whose pull Secrets to use.")
        private String account = "";

        @Option(names = "--verify-provider", paramLabel = "cosign", description = "Require a signature.")
        private String verifier = "";

        @Option(names = "--verify-secret-ref", paramLabel = "SECRET", description = "The Secret with the public keys.")
        private String keys = "";

        @Mixin
        private Tree tree = new Tree();

        @Mixin
        private Common common = new Common();

        @Override
        public Integer call() throws IOException, InterruptedException {
            if ((tag + semver + digest).isEmpty()) {
                throw new Refusal("give --tag, --tag-semver or --digest");
            }
            if (verifier.isEmpty() && !keys.isEmpty()) {
                throw new Refusal("--verify-secret-ref needs --verify-provider=cosign");
            }
            return common.options.create(
                    Kind.OCI,
                    tree.addTo(common.fields(), "generic")
                            .set("url", SpecBuilder.matching("--url", url, "oci://.+", "oci://host/repository"))
                            .set("ref.tag", tag)
                            .set("ref.semver", semver)
                            .set("ref.digest", digest)
                            .set("insecure", insecure)
                            .set("certSecretRef.name", certificates)
                            .set("serviceAccountName", account)
                            .set(
                                    "verify.provider",
                                    SpecBuilder.matching("--verify-provider", verifier, "cosign", "cosign"))
                            .set("verify.secretRef.name", keys));
        }
    }

    @Command(
            name = "helm",
            description = "Create or update a HelmRepository.",
            sortOptions = false,
            footer = "%nExample: millrace create source helm charts --url https://example.com/charts")
    static final class Helm implements Callable<Integer> {
        @Option(names = "--url", required = true, paramLabel = "URL", description = "An http, https or oci URL.")
        private String url = "";

        @Option(names = "--pass-credentials", description = "Send the credentials to other hosts that the index names.")
        private boolean passCredentials;

        @Mixin
        private Login login = new Login();

        @Mixin
        private Common common = new Common();

        @Override
        public Integer call() throws IOException, InterruptedException {
            return common.options.create(
                    Kind.HELM_REPOSITORY,
                    common.fields()
                            .set(
                                    "url",
                                    SpecBuilder.matching(
                                            "--url", url, "(https?|oci)://.+", "an http, https or oci URL"))
                            .set("type", url.startsWith("oci:") ? "oci" : "")
                            .set("passCredentials", passCredentials),
                    login.secret());
        }
    }
}
