package io.millrace.platform.fields;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.platform.text.Json;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

class QuotedValuesTest {
    @Test
    void whatAControllerQuotesOfItsObjectIsHidden() {
        JsonNode database = Json.parse(
                "{\"kind\": \"Database\", \"metadata\": {\"name\": \"orders\"}, \"spec\": {\"urls\": [\"db://admin:hunter2@orders\"]}}");
        assertThat(QuotedValues.hide("password \"hunter2\" was refused by orders", database, leaf -> true))
                .isEqualTo("password \"***\" was refused by orders");
    }

    @Test
    void aUrlKeepsItsHostAndLosesItsPathAndQuery() {
        assertThat(QuotedValues.hidePath(
                        "GET https://charts.example.com/s3cr3t/charts/index.yaml?sig=abcd12: no charts at /s3cr3t",
                        "https://charts.example.com/s3cr3t/charts?sig=abcd12"))
                .isEqualTo("GET https://charts.example.com/***: no charts at /***");
        assertThat(QuotedValues.hidePath("it must be oci://HOST/REPOSITORY", "oci://h/App"))
                .endsWith("oci://HOST/REPOSITORY");
        for (String path : new String[] {"user:s3cr3t/charts", "pkg@s3cr3t", "s3cr3t|x", "s3cr3t x", "ab1/cd2"}) {
            assertThat(QuotedValues.hidePath(
                            "GET 'https://h/" + path.replace("|", "%7C").replace(" ", "%20") + "/index.yaml': 404",
                            "https://h/" + path))
                    .isEqualTo("GET 'https://h/***': 404");
        }
    }

    @Test
    void aTokenOfShortWordsIsHiddenWhole() {
        JsonNode source = Json.parse("{\"spec\": {\"url\": \"oci://r/Qx7-k2P-9zW/app\"}}");

        assertThat(QuotedValues.hide("GET r/Qx7-k2P-9zW/app: 404", source, leaf -> true))
                .isEqualTo("GET r/***/app: 404");
    }
}
