package io.millrace.reconciler.helm.decide;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.platform.text.Json;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.node.ObjectNode;

class SetSyntaxTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
        a.b | text | false | {"kept":1,"a":{"b":"text"}}
        a | 42 | false | {"kept":1,"a":42}
        a | 042 | false | {"kept":1,"a":"042"}
        a | 1.5 | false | {"kept":1,"a":"1.5"}
        a | True | false | {"kept":1,"a":true}
        a | '42' | false | {"kept":1,"a":"42"}
        a | {x,2} | false | {"kept":1,"a":["x",2]}
        a | x\\,y=z | false | {"kept":1,"a":"x,y=z"}
        a | {x,2}\\ | true | {"kept":1,"a":"{x,2}\\\\"}
        a\\.b[1].c | x | false | {"kept":1,"a.b":[null,{"c":"x"}]}
        """)
    void aValueGoesToItsPath(String path, String value, boolean literal, String expected) {
        ObjectNode values = Json.object().put("kept", 1);
        SetSyntax.set(values, path, value, literal);
        assertThat(values).hasToString(expected);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {"a | s3cret,s3cret", "kept.a | s3cret", "a[99999] | s3cret", "a | {s3cret", "a..b | s3cret"})
    void aRefusalNeverQuotesTheValue(String path, String value) {
        assertThatThrownBy(() -> SetSyntax.set(Json.object().put("kept", 1), path, value, false))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageNotContaining("s3cret");
    }

    @Test
    void aShortValueCannotMakeManyLongLists() {
        assertThatThrownBy(() -> SetSyntax.set(Json.object(), "a", "1,b[65000]=1,c[65000]=1,d[65000]=1", false))
                .hasMessageContaining("limit of 131072 list items");
    }
}
