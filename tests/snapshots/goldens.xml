<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="spvdiff" tests="9" failures="6" errors="0">
  <testsuite name="goldens/old -&gt; goldens/new" tests="9" failures="6" errors="0" skipped="0">
    <testcase classname="spvdiff" name="sky.spv">
      <failure type="interface" message="layout(binding = 1) -&gt; layout(binding = 2)">sky.spv: interface (-1 +1)
group 1564fdb6be: layout(binding = 1) -&gt; layout(binding = 2)
== group 1564fdb6be: interface, 1 file; breaking
  e8ce8f58  layout(binding = 1) -&gt; layout(binding = 2)
  1 breaking interface change, for the application:
    combined image sampler clouds moved from binding 1 to 2 in set 0
  to accept: spvdiff accept goldens/old goldens/new --group 1564fdb6be --expect 61f920637282d059
# 1 breaking interface change, for the application:
#   combined image sampler clouds moved from binding 1 to 2 in set 0
--- goldens/old/sky.spv
+++ goldens/new/sky.spv
@@ declarations
 entry Fragment main;
 mode main: OriginUpperLeft;
 layout(location = 0) out vec4 color;
-layout(set = 0, binding = 1) uniform sampler2D clouds;
+layout(set = 0, binding = 2) uniform sampler2D clouds;
 layout(location = 0) in vec4 base;</failure>
    </testcase>
    <testcase classname="spvdiff" name="copy.spv" />
    <testcase classname="spvdiff" name="dim.spv">
      <failure type="code" message="$1 / # -&gt; $1 * #">dim.spv: code (-2 +2)
group 89191257ab: $1 / # -&gt; $1 * #
== group 89191257ab: code, 3 files
  5f1e4e60  $1 / # -&gt; $1 * #
  values differ in $1 / # -&gt; $1 * #
    $1 / 4.0 -&gt; $1 * 0.25  (haze.spv)
    $1 / 2.0 -&gt; $1 * 0.5  (2 files)
  odd files, which the group's command leaves out:
    haze.spv: $1 / 4.0 -&gt; $1 * 0.25
      to accept it alone: spvdiff accept goldens/old goldens/new --file haze.spv --expect 0bebd4ed05fb0566
  to accept: spvdiff accept goldens/old goldens/new --group 89191257ab --expect 4f671ed96bf71acb
# folded: 2 supporting declarations (--full shows all)
--- goldens/old/dim.spv
+++ goldens/new/dim.spv
@@ main
 void main() {
-    color = vec4(base.x / 2.0);
+    color = vec4(base.x * 0.5);
 }</failure>
    </testcase>
    <testcase classname="spvdiff" name="edge.spv">
      <failure type="code" message="$1 - $2 -&gt; $2 - $1; $1 / 2.0 -&gt; $1 * 0.5">edge.spv: code (-5 +5)
group 834a095032: $1 - $2 -&gt; $2 - $1; $1 / 2.0 -&gt; $1 * 0.5
== group 834a095032: code, 1 file
  b6bfd27b  $1 - $2 -&gt; $2 - $1
  5f1e4e60  $1 / 2.0 -&gt; $1 * 0.5
  to accept: spvdiff accept goldens/old goldens/new --group 834a095032 --expect fab3f3be41c14a2e
# folded: 2 supporting declarations (--full shows all)
--- goldens/old/edge.spv
+++ goldens/new/edge.spv
@@ main
 void main() {
-    color = vec4((base.x - base.y) / 2.0);
+    color = vec4((base.y - base.x) * 0.5);
 }</failure>
    </testcase>
    <testcase classname="spvdiff" name="fade.spv">
      <failure type="code" message="$1 / # -&gt; $1 * #">fade.spv: code (-2 +2)
group 89191257ab: $1 / # -&gt; $1 * #
for a diff, see dim.spv</failure>
    </testcase>
    <testcase classname="spvdiff" name="grey.spv">
      <failure type="debug" message="name &quot;sum&quot; -&gt; &quot;total&quot;">grey.spv: debug (-1 +1)
group 0f6b3d3bb3: name "sum" -&gt; "total"
== group 0f6b3d3bb3: debug, 1 file
  93b727f1  name "sum" -&gt; "total"
  to accept: spvdiff accept goldens/old goldens/new --group 0f6b3d3bb3 --expect 0aab3172113bda7c
--- goldens/old/grey.spv
+++ goldens/new/grey.spv
@@ main
 void main() {
-    float sum = base.x + base.y + base.z;
+    float total = base.x + base.y + base.z;
     color = vec4(total);
 }</failure>
    </testcase>
    <testcase classname="spvdiff" name="haze.spv">
      <failure type="code" message="$1 / # -&gt; $1 * #">haze.spv: code (-2 +2)
group 89191257ab: $1 / # -&gt; $1 * #
odd: $1 / 4.0 -&gt; $1 * 0.25
for a diff, see dim.spv</failure>
    </testcase>
    <testcase classname="spvdiff" name="invert.spv" />
    <testcase classname="spvdiff" name="square.spv" />
  </testsuite>
</testsuites>
