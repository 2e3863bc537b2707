package io.millrace.schemas;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.List;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.io.BinaryEncoder;
import org.apache.avro.io.DecoderFactory;
import org.apache.avro.io.EncoderFactory;
import org.apache.avro.specific.SpecificDatumReader;
import org.apache.avro.specific.SpecificRecordBase;
import org.apache.avro.util.RandomData;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Avro's own reader is the oracle. */
class ReleasedReaderTest {
    @ParameterizedTest
    @EnumSource
    void itReadsEveryReleasedSchemaAsAvroDoes(Topic topic) throws IOException {
        AvroCodec.trustEventClasses();
        for (Schema writer : ReleasedSchemas.of(topic)) {
            ReleasedReader reader = new ReleasedReader(writer, topic.schema());
            SpecificDatumReader<SpecificRecordBase> oracle = new SpecificDatumReader<>(writer, topic.schema());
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
                assertThat(List.of(reader.read(bytes, 0), reader.read(bytes, 0)))
                        .containsOnly((SpecificRecordBase) expected);
            }
        }
    }
}
