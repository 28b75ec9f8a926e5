<?xml version="1.0"?>
<testsuites name="opvet" tests="1" failures="0" errors="0">
  <testsuite name="softmax" tests="1" failures="0" errors="0">
    <properties>
      <property name="verdict" value="pass" />
      <property name="summary" value="120 cases agree" />
    </properties>
    <testcase classname="softmax" name="softmax">
      <system-out>PASS softmax: 120 cases agree</system-out>
    </testcase>
  </testsuite>
</testsuites>
