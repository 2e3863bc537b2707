package io.millrace.notifier.providers;

import io.millrace.notifier.http.DeliveryResult;
import io.millrace.notifier.http.ProviderResponse;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;

/** What all calls to GitHub's REST API share. */
final class GitHub {
    private GitHub() {}

    /** Where the API is, for a repository at this origin. */
    static String api(String origin) {
        return origin.matches("(?i)https?://(github\\.com|[\\w-]+\\.ghe\\.com)")
                ? origin.replaceFirst("^.*://", "https://api.")
                : origin + (origin.contains("://api.") ? "" : "/api/v3");
    }

    static Map<String, String> headers(String token) {
        return Map.of("Authorization", "Bearer " + token, "Accept", "application/vnd.github+json");
    }

    /** A rate limit may come as a 403, and may name its end in a header of GitHub's own. */
    static DeliveryResult read(ProviderResponse response) {
        boolean spent = "0".equals(response.headers().get("x-ratelimit-remaining"));
        boolean limited = spent
                || response.headers().containsKey("retry-after")
                || response.body().contains("rate limit");
        if (response.status() != 429 && !(response.status() == 403 && limited)) {
            return response.answer();
        }
        String reset = response.headers().getOrDefault("x-ratelimit-reset", "");
        return response.later(
                "HTTP " + response.status() + ": rate limited",
                spent && reset.matches("[0-9]{1,12}")
                        ? Duration.between(response.time(), Instant.ofEpochSecond(Long.parseLong(reset)))
                        : Duration.ofMinutes(1));
    }
}
