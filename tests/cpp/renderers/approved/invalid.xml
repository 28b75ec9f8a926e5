<?xml version="1.0"?>
<testsuites name="opvet" tests="1" failures="0" errors="1">
  <testsuite name="opvet" tests="1" failures="0" errors="1">
    <properties>
      <property name="verdict" value="invalid" />
    </properties>
    <testcase classname="opvet" name="a.npy [invalid]">
      <error type="invalid" message="is truncated">INVALID a.npy: is truncated</error>
    </testcase>
  </testsuite>
</testsuites>
