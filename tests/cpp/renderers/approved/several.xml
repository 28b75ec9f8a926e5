<?xml version="1.0"?>
<testsuites name="opvet" tests="3" failures="1" errors="0">
  <testsuite name="test_a" tests="1" failures="0" errors="0">
    <properties>
      <property name="verdict" value="pass" />
      <property name="summary" value="120 cases agree" />
    </properties>
    <testcase classname="test_a" name="softmax">
      <system-out>PASS softmax: 120 cases agree</system-out>
    </testcase>
  </testsuite>
  <testsuite name="test_b" tests="1" failures="0" errors="0">
    <properties>
      <property name="verdict" value="fail" />
    </properties>
    <testcase classname="test_b" name="opvet">
      <system-out>FAIL y: it is [2], but [3] was expected [shape]</system-out>
    </testcase>
  </testsuite>
  <testsuite name="test_c" tests="1" failures="1" errors="0">
    <properties>
      <property name="verdict" value="fail" />
    </properties>
    <testcase classname="test_c" name="y [shape]">
      <failure type="shape" message="it is [2], but [3] was expected">FAIL y: it is [2], but [3] was expected [shape]</failure>
    </testcase>
  </testsuite>
</testsuites>
