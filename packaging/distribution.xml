<?xml version="1.0" encoding="UTF-8"?>
<!-- The layout of every distribution: one launcher, and the jars that the module needs at run time. -->
<assembly xmlns="http://maven.apache.org/ASSEMBLY/2.2.0">
  <id>distribution</id>
  <formats>
    <format>dir</format>
  </formats>
  <includeBaseDirectory>false</includeBaseDirectory>
  <files>
    <file>
      <source>${project.basedir}/../packaging/launcher</source>
      <outputDirectory>bin</outputDirectory>
      <destName>${distribution.command}</destName>
      <filtered>true</filtered>
      <fileMode>0755</fileMode>
    </file>
  </files>
  <dependencySets>
    <dependencySet>
      <outputDirectory>lib</outputDirectory>
      <scope>runtime</scope>
    </dependencySet>
  </dependencySets>
</assembly>
