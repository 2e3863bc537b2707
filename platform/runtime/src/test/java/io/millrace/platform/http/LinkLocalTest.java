package io.millrace.platform.http;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.InetAddress;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LinkLocalTest {
    /** These are literals, which are neither looked up nor dialled. */
    @ParameterizedTest
    @CsvSource({
        "169.254.169.254, true",
        "169.254.0.1, true",
        "fe80::1, true",
        "::ffff:169.254.169.254, true",
        "::169.254.169.254, true",
        "64:ff9b::a9fe:a9fe, true",
        "fd00:ec2::254, true",
        "fd20:ce::254, true",
        "100.100.100.200, true",
        "168.63.129.16, true",
        "192.0.0.192, true",
        "127.0.0.1, false",
        "::1, false",
        "10.96.0.1, false",
        "169.255.0.1, false",
        "fd00::1, false",
        "a9fe::1, false"
    })
    void theRuleCoversLinkLocalAndMetadataAddresses(String literal, boolean covered) throws IOException {
        assertThat(LinkLocal.covers(InetAddress.getByName(literal))).isEqualTo(covered);
    }
}
