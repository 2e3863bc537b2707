package io.millrace.sourcewatcher.oci;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.sourcewatcher.fetch.FetchException;
import java.io.IOException;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ImageNameTest {
    @ParameterizedTest
    @CsvSource({
        "oci://Registry.invalid/team/app/, registry.invalid/team/app, false",
        "oci://app, index.docker.io/library/app, false",
        "oci://docker.io/team/app, index.docker.io/team/app, false",
        "oci://localhost/app, localhost/app, true",
        "oci://172.31.0.1:5000/app, 172.31.0.1:5000/app, true",
        "oci://172.32.0.1/app, 172.32.0.1/app, false",
        "oci://10.0.0.1.invalid/app, 10.0.0.1.invalid/app, false"
    })
    void aUrlNamesItsRegistryAndOnlyALocalOneMaySpeakPlainHttp(String url, String name, boolean local)
            throws IOException {
        assertThat(ImageName.of(url)).hasToString(name).returns(local, ImageName::isLocal);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "https://r.invalid/app",
                "oci://r.invalid/App",
                "oci://r.invalid/app:1",
                "oci://r.invalid/a/../b",
                "oci://me:hunter2@r.invalid/app"
            })
    void anythingElseIsRefusedWithoutBeingQuoted(String url) {
        assertThatThrownBy(() -> ImageName.of(url))
                .isInstanceOf(FetchException.class)
                .hasMessageNotContaining("r.invalid");
    }
}
