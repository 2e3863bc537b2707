package io.millrace.sourcewatcher;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class HostLimiterTest {
    @Test
    void oneServerGetsAQuarterOfTheWorkers() {
        HostLimiter hostLimiter = new HostLimiter(8);
        Runnable first = hostLimiter.enter("https://git.example.com/a").orElseThrow();
        assertThat(hostLimiter.enter("ssh://git@git.example.com/b")).isPresent();

        assertThat(hostLimiter.enter("https://git.example.com/c")).isEmpty();
        assertThat(hostLimiter.enter("https://other.example.com/c")).isPresent();
        first.run();
        assertThat(hostLimiter.enter("https://git.example.com/c")).isPresent();
    }
}
