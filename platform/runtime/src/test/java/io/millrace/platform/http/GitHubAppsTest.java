package io.millrace.platform.http;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.platform.text.Json;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.security.KeyPairGenerator;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The API is a mock. No request leaves the test. */
class GitHubAppsTest {
    private static final Instant NOW = Instant.parse("2026-01-06T10:00:00Z");

    private final GitHubApps apps = new GitHubApps();
    private final Map<String, String> secret =
            new HashMap<>(Map.of("githubAppID", "7", "githubAppInstallationID", "9"));
    private final List<String> calls = new ArrayList<>();

    @BeforeEach
    void giveKey() throws GeneralSecurityException {
        secret.put("githubAppPrivateKey", key("RSA", 1024));
    }

    @Test
    void aTokenIsKeptUntilTenMinutesBeforeItExpires() throws Exception {
        assertThat(List.of(tokenAt(0), tokenAt(19), tokenAt(21))).containsExactly("t1", "t1", "t2");
        assertThat(calls).containsOnly("POST https://git.invalid/api/v3/app/installations/9/access_tokens");
    }

    @Test
    void anotherKeyDoesNotGetTheToken() throws Exception {
        tokenAt(0);
        secret.put("githubAppPrivateKey", key("RSA", 1024));
        assertThat(tokenAt(0)).isEqualTo("t2");
    }

    @Test
    void aFaultySecretIsNamedAndNotQuoted() throws Exception {
        secret.put("githubAppPrivateKey", key("EC", 256));
        assertThatThrownBy(() -> tokenAt(0)).hasMessage("githubAppPrivateKey is not an RSA key");
        secret.put("githubAppPrivateKey", "hunter2");
        assertThatThrownBy(() -> tokenAt(0)).hasMessage("githubAppPrivateKey holds no unencrypted PEM private key");
        secret.put("githubAppBaseURL", "hunter2");
        assertThatThrownBy(() -> tokenAt(0)).hasMessage("githubAppBaseURL is not an http or https URL");
        assertThat(calls).isEmpty();
    }

    private String tokenAt(int minute) throws IOException, InterruptedException {
        GitHubApps.GitHubApi api = (method, url, jwt) -> {
            calls.add(method + " " + url);
            return Json.object().put("token", "t" + calls.size()).put("expires_at", "2026-01-06T10:30:00Z");
        };
        return apps.token(secret, "https://git.invalid/api/v3/", "", api, NOW.plus(Duration.ofMinutes(minute)));
    }

    private static String key(String algorithm, int bits) throws GeneralSecurityException {
        KeyPairGenerator generator = KeyPairGenerator.getInstance(algorithm);
        generator.initialize(bits);
        return "-----BEGIN PRIVATE KEY-----\n"
                + Base64.getMimeEncoder()
                        .encodeToString(generator.generateKeyPair().getPrivate().getEncoded())
                + "\n-----END PRIVATE KEY-----\n";
    }
}
