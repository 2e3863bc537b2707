<!-- Tests log to a file, so that the build's output shows their results and not the faults that they cause. -->
<configuration>
  <appender name="file" class="ch.qos.logback.core.FileAppender">
    <file>target/test.log</file>
    <append>false</append>
    <encoder>
      <pattern>%d %level %logger{0} %msg%n</pattern>
    </encoder>
  </appender>
  <root level="WARN">
    <appender-ref ref="file"/>
  </root>
</configuration>
