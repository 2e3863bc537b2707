package io.millrace.sourcewatcher.git;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.sourcewatcher.fetch.FetchException;
import java.io.IOException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class GitUrlTest {
    @Test
    void credentialsAreTakenOutOfTheUrl() throws IOException {
        assertThat(GitUrl.of("https://me:a%3Ab@git.invalid:8443/app"))
                .hasToString("https://git.invalid:8443/app")
                .returns("me", GitUrl::user)
                .returns("a:b", GitUrl::password);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "file:///hunter2",
                "git://git.invalid/hunter2",
                "https://git.invalid/a?hunter2",
                "https://me:1/hunter2@git.invalid/a",
                "https://me:hunter2 @git.invalid/a"
            })
    void aUrlThatIsRefusedIsNotQuoted(String url) {
        assertThatThrownBy(() -> GitUrl.of(url))
                .isInstanceOf(FetchException.class)
                .hasMessageNotContaining("hunter2");
    }

    @ParameterizedTest
    @CsvSource({
        "../lib, https://git.invalid/team/lib, pass",
        "./lib, https://git.invalid/team/app/lib, pass",
        "git@other.invalid:team/lib, ssh://other.invalid/team/lib, ''",
        "https://other.invalid/lib, https://other.invalid/lib, ''"
    })
    void onlyARelativeSubmoduleInheritsThePassword(String submodule, String url, String password) throws IOException {
        assertThat(GitUrl.of("https://me:pass@git.invalid/team/app").resolve(submodule))
                .hasToString(url)
                .returns(password, GitUrl::password);
    }
}
