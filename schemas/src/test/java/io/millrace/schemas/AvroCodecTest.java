package io.millrace.schemas;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.events.Commit;
import io.millrace.events.Readiness;
import io.millrace.events.ReadinessEvent;
import io.millrace.events.RevisionChanged;
import io.millrace.events.RevisionEvent;
import io.millrace.events.Subject;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.apache.avro.Schema;
import org.apache.avro.data.TimeConversions;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.io.BinaryEncoder;
import org.apache.avro.io.DecoderFactory;
import org.apache.avro.io.EncoderFactory;
import org.apache.avro.specific.SpecificData;
import org.apache.avro.specific.SpecificDatumReader;
import org.apache.avro.specific.SpecificRecordBase;
import org.apache.avro.util.RandomData;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class AvroCodecTest {
    @ParameterizedTest
    @EnumSource
    void everyReleasedSchemaIsReadAsAvrosClassicReaderReadsIt(Topic topic) throws IOException {
        AvroCodec.trustEventClasses();
        SpecificData classic = new SpecificData();
        classic.setFastReaderEnabled(false);
        classic.addLogicalTypeConversion(new TimeConversions.TimestampMillisConversion());
        for (Schema writer : ReleasedSchemas.of(topic)) {
            SpecificDatumReader<SpecificRecordBase> oracle = new SpecificDatumReader<>(writer, topic.schema(), classic);
            int round = 0;
            for (Object value : new RandomData(writer, 200, 7L, true)) {
                ByteArrayOutputStream out = new ByteArrayOutputStream();
                // The blocking encoder writes the size of each block of a list, which the other leaves out.
                BinaryEncoder encoder = round++ % 2 == 0
                        ? EncoderFactory.get().binaryEncoder(out, null)
                        : EncoderFactory.get().blockingBinaryEncoder(out, null);
                new GenericDatumWriter<>(writer).write(value, encoder);
                encoder.flush();
                byte[] bytes = out.toByteArray();
                Object expected = oracle.read(null, DecoderFactory.get().binaryDecoder(bytes, null));
                assertThat(AvroCodec.decode(writer, bytes, 0)).isEqualTo(expected);
            }
        }
    }

    @Test
    void aSymbolFromALaterReleaseIsReadAsUnknown() throws IOException {
        Schema later = new Schema.Parser()
                .parse(ReleasedSchemas.portable(Topic.READINESS.schema()).replace("\"DEGRADED\"", "\"PAUSED\""));
        int paused = 0;
        for (Object value : new RandomData(later, 200, 7L, true)) {
            if (((GenericRecord) value).get("readinessChanged") instanceof GenericRecord verdict
                    && verdict.get("state").toString().equals("PAUSED")) {
                ByteArrayOutputStream out = new ByteArrayOutputStream();
                new GenericDatumWriter<>(later)
                        .write(value, EncoderFactory.get().directBinaryEncoder(out, null));
                ReadinessEvent read = (ReadinessEvent) AvroCodec.decode(later, out.toByteArray(), 0);
                assertThat(read.getReadinessChanged().getState()).isEqualTo(Readiness.UNKNOWN);
                paused++;
            }
        }
        assertThat(paused).isPositive();
    }

    @Test
    void aListThatWasReadEqualsAnyOtherWithTheSameItems() {
        List<Commit> commits = List.of(new Commit("c", "a", Instant.EPOCH, "s", "", "", "", false, List.of(), null));
        Subject subject = new Subject("v1", "GitRepository", "shop", "app", "u", Map.of(), Map.of(), false);
        RevisionChanged changed =
                new RevisionChanged(null, "r", "d", Instant.EPOCH, commits, false, null, false, List.of());
        byte[] bytes = AvroCodec.encode(
                Event.of("u.1", Instant.EPOCH, "prod", subject, null, changed).value());

        RevisionEvent read = (RevisionEvent) AvroCodec.decode(Topic.REVISIONS.schema(), bytes, 0);

        assertThat(read.getRevisionChanged().getCommits()).isEqualTo(commits).hasSameHashCodeAs(commits);
    }
}
