<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="spvdiff" tests="3" failures="1" errors="0">
  <testsuite name="goldens/old -&gt; goldens/new" tests="3" failures="1" errors="0" skipped="0">
    <testcase classname="spvdiff" name="edge.spv">
      <failure type="differs" message="with base.y = 1.0, and all else zero">edge.spv: code (-5 +5)
differs: with base.y = 1.0, and all else zero
  color.x was -0.5, and is now 0.5
  color.y was -0.5, and is now 0.5
  color.z was -0.5, and is now 0.5
  color.w was -0.5, and is now 0.5
  the runs part in main, at: color = vec4((base.y - base.x) * 0.5);
group a4ff8a23b2: $1 - $2 -&gt; $2 - $1; $1 / 2.0 -&gt; $1 * 0.5
== group a4ff8a23b2: code, 1 file; differs
  b6bfd27b  $1 - $2 -&gt; $2 - $1
  5f1e4e60  $1 / 2.0 -&gt; $1 * 0.5
  files that differ, which are accepted only one by one:
    edge.spv: it computes something else
      to accept it alone: spvdiff accept goldens/old goldens/new '--include=[ceg]*' --prove --file edge.spv --expect fab3f3be41c14a2e
# folded: 2 supporting declarations (--full shows all)
--- goldens/old/edge.spv
+++ goldens/new/edge.spv
@@ main
 void main() {
-    color = vec4((base.x - base.y) / 2.0);
+    color = vec4((base.y - base.x) * 0.5);  // &lt;- the runs part here
 }</failure>
    </testcase>
    <testcase classname="spvdiff" name="copy.spv">
      <system-out>same: the bytes are the same</system-out>
    </testcase>
    <testcase classname="spvdiff" name="grey.spv">
      <system-out>grey.spv: debug (-1 +1)
same: the code is the same
group 0f6b3d3bb3: name "sum" -&gt; "total"
== group 0f6b3d3bb3: debug, 1 file; same
  93b727f1  name "sum" -&gt; "total"
  to accept: spvdiff accept goldens/old goldens/new '--include=[ceg]*' --prove --group 0f6b3d3bb3 --expect 0aab3172113bda7c
--- goldens/old/grey.spv
+++ goldens/new/grey.spv
@@ main
 void main() {
-    float sum = base.x + base.y + base.z;
+    float total = base.x + base.y + base.z;
     color = vec4(total);
 }</system-out>
    </testcase>
  </testsuite>
</testsuites>
