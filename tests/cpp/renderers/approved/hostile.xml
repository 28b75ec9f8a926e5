<?xml version="1.0"?>
<testsuites name="opvet" tests="1" failures="1" errors="0">
  <testsuite name="`a\n```\x0d\x1b[2J\x00&quot;'\|{{x}}&lt;/script>&lt;b>&amp;lt;]]>@b\x9b��é" tests="1" failures="1" errors="0">
    <properties>
      <property name="verdict" value="fail" />
      <property name="summary" value="`a\n```\x0d\x1b[2J\x00&quot;'\|{{x}}&lt;/script>&lt;b>&amp;lt;]]>@b\x9b��é" />
      <property name="`a\n```\x0d\x1b[2J\x00&quot;'\|{{x}}&lt;/script>&lt;b>&amp;lt;]]>@b\x9b��é" value="`a\n```\x0d\x1b[2J\x00&quot;'\|{{x}}&lt;/script>&lt;b>&amp;lt;]]>@b\x9b��é" />
      <property name="machine" value="`a\n```\x0d\x1b[2J\x00&quot;'\|{{x}}&lt;/script>&lt;b>&amp;lt;]]>@b\x9b��é" />
    </properties>
    <testcase classname="`a\n```\x0d\x1b[2J\x00&quot;'\|{{x}}&lt;/script>&lt;b>&amp;lt;]]>@b\x9b��é" name="`a\n```\x0d\x1b[2J\x00&quot;'\|{{x}}&lt;/script>&lt;b>&amp;lt;]]>@b\x9b��é [`a\n```\x0d\x1b[2J\x00&quot;'\|{{x}}&lt;/script>&lt;b>&amp;lt;]]>@b\x9b��é]">
      <failure type="`a\n```\x0d\x1b[2J\x00&quot;'\|{{x}}&lt;/script>&lt;b>&amp;lt;]]>@b\x9b��é" message="`a\n```\x0d\x1b[2J\x00&quot;'\|{{x}}&lt;/script>&lt;b>&amp;lt;]]>@b\x9b��é">FAIL `a\n```\x0d\x1b[2J\x00"'\|{{x}}&lt;/script&gt;&lt;b&gt;&amp;lt;]]&gt;@b\x9b��é: `a\n```\x0d\x1b[2J\x00"'\|{{x}}&lt;/script&gt;&lt;b&gt;&amp;lt;]]&gt;@b\x9b��é [`a\n```\x0d\x1b[2J\x00"'\|{{x}}&lt;/script&gt;&lt;b&gt;&amp;lt;]]&gt;@b\x9b��é]
  `a\n```\x0d\x1b[2J\x00"'\|{{x}}&lt;/script&gt;&lt;b&gt;&amp;lt;]]&gt;@b\x9b��é       `a
                                                                    ```\x0d\x1b[2J\x00"'\|{{x}}&lt;/script&gt;&lt;b&gt;&amp;lt;]]&gt;@b\x9b��é
  replay                                                            `a
                                                                    ```\x0d\x1b[2J\x00"'\|{{x}}&lt;/script&gt;&lt;b&gt;&amp;lt;]]&gt;@b\x9b��é</failure>
    </testcase>
  </testsuite>
</testsuites>
