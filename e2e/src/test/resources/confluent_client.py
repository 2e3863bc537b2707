"""Prints every record of the four topics as Confluent's client decodes it, with schemas from the registry alone."""

import json
import os
from datetime import datetime

from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaError, KafkaException, TopicPartition
from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroDeserializer
from confluent_kafka.serialization import MessageField, SerializationContext

TOPICS = ["millrace.revisions", "millrace.applies", "millrace.readiness", "millrace.deliveries"]


def rfc3339(time: datetime) -> str:
    return time.isoformat(timespec="milliseconds").replace("+00:00", "Z")


decode = AvroDeserializer(SchemaRegistryClient({"url": os.environ["MILLRACE_SCHEMA_REGISTRY_URL"]}))
consumer = Consumer(
    {
        "bootstrap.servers": os.environ["MILLRACE_KAFKA_BOOTSTRAP_SERVERS"],
        "group.id": "confluent-client",
        "enable.auto.commit": False,
        "enable.partition.eof": True,
    }
)
known = consumer.list_topics(timeout=60).topics
unread = {(topic, partition) for topic in TOPICS for partition in known[topic].partitions}
consumer.assign([TopicPartition(topic, partition, OFFSET_BEGINNING) for topic, partition in unread])

while unread:
    record = consumer.poll(60)
    if record is None:
        raise TimeoutError(f"no end of {unread}")
    if record.error() is None:
        envelope = decode(record.value(), SerializationContext(record.topic(), MessageField.VALUE))
        # The fields of the other event types are null.
        value = {name: field for name, field in envelope.items() if field is not None or name == "causedBy"}
        print(json.dumps({"topic": record.topic(), "key": record.key().decode(), "value": value}, default=rfc3339))
    elif record.error().code() == KafkaError._PARTITION_EOF:
        unread.discard((record.topic(), record.partition()))
    else:
        raise KafkaException(record.error())
consumer.close()
