<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="spvdiff" tests="9" failures="6" errors="0">
  <testsuite name="goldens/old -&gt; goldens/new" tests="9" failures="6" errors="0" skipped="0">
    <testcase classname="spvdiff.identical" name="copy.spv" />
    <testcase classname="spvdiff.942f91b77a" name="dim.spv">
      <failure type="code" message="OpFDiv -&gt; OpFMul: operand 2 is another constant">dim.spv: code (-2 +2)
group 942f91b77a: OpFDiv -&gt; OpFMul: operand 2 is another constant
to accept: spvdiff accept goldens/old goldens/new --group 942f91b77a --expect 39c19baca2c173a6
--- goldens/old/dim.spv
+++ goldens/new/dim.spv
@@ -22,12 +22,12 @@ types and globals | color = vec4(base.x * 0.5);
        %uint = OpTypeInt 32 0
      %uint_0 = OpConstant %uint 0
 %_ptr_Input_float = OpTypePointer Input %float
-    %float_2 = OpConstant %float 2
+  %float_0_5 = OpConstant %float 0.5
        %main = OpFunction %void None %3
           %5 = OpLabel
          %15 = OpAccessChain %_ptr_Input_float %base %uint_0
          %16 = OpLoad %float %15
-         %18 = OpFDiv %float %16 %float_2
+         %18 = OpFMul %float %16 %float_0_5
          %19 = OpCompositeConstruct %v4float %18 %18 %18 %18
                OpStore %color %19
                OpReturn</failure>
    </testcase>
    <testcase classname="spvdiff.b0bd51e669" name="edge.spv">
      <failure type="code" message="OpFSub: operand 1 and operand 2 swapped; moved OpAccessChain; moved OpLoad; 1 more edit">edge.spv: code (-5 +5)
group b0bd51e669: OpFSub: operand 1 and operand 2 swapped; moved OpAccessChain; moved OpLoad; 1 more edit
to accept: spvdiff accept goldens/old goldens/new --group b0bd51e669 --expect fab3f3be41c14a2e
--- goldens/old/edge.spv
+++ goldens/new/edge.spv
@@ -21,17 +21,17 @@ types and globals | color = vec4((base.y - base.x) * 0.5);
        %base = OpVariable %_ptr_Input_v4float Input
        %uint = OpTypeInt 32 0
      %uint_0 = OpConstant %uint 0
+  %float_0_5 = OpConstant %float 0.5
 %_ptr_Input_float = OpTypePointer Input %float
      %uint_1 = OpConstant %uint 1
-    %float_2 = OpConstant %float 2
        %main = OpFunction %void None %3
           %5 = OpLabel
+         %18 = OpAccessChain %_ptr_Input_float %base %uint_1  ; base.y
+         %19 = OpLoad %float %18
          %15 = OpAccessChain %_ptr_Input_float %base %uint_0
          %16 = OpLoad %float %15
-         %18 = OpAccessChain %_ptr_Input_float %base %uint_1  ; base.y
-         %19 = OpLoad %float %18
-         %20 = OpFSub %float %16 %19
+         %20 = OpFSub %float %19 %16
-         %22 = OpFDiv %float %20 %float_2
+         %22 = OpFMul %float %20 %float_0_5
          %23 = OpCompositeConstruct %v4float %22 %22 %22 %22
                OpStore %color %23
                OpReturn</failure>
    </testcase>
    <testcase classname="spvdiff.942f91b77a" name="fade.spv">
      <failure type="code" message="OpFDiv -&gt; OpFMul: operand 2 is another constant">fade.spv: code (-2 +2)
group 942f91b77a: OpFDiv -&gt; OpFMul: operand 2 is another constant
to accept: spvdiff accept goldens/old goldens/new --group 942f91b77a --expect 39c19baca2c173a6
for a diff, see dim.spv</failure>
    </testcase>
    <testcase classname="spvdiff.379ab34df6" name="grey.spv">
      <failure type="debug" message="OpName: operand 2 is another string (&quot;sum&quot; -&gt; &quot;total&quot;)">grey.spv: debug (-1 +1)
group 379ab34df6: OpName: operand 2 is another string ("sum" -&gt; "total")
to accept: spvdiff accept goldens/old goldens/new --group 379ab34df6 --expect 0aab3172113bda7c
--- goldens/old/grey.spv
+++ goldens/new/grey.spv
@@ -7,7 +7,7 @@ names
                OpExecutionMode %main OriginUpperLeft
                OpSource GLSL 450
                OpName %main "main"
-               OpName %sum_to_total "sum"
+               OpName %sum_to_total "total"
                OpName %base "base"
                OpName %color "color"
                OpDecorate %base Location 0</failure>
    </testcase>
    <testcase classname="spvdiff.942f91b77a" name="haze.spv">
      <failure type="code" message="OpFDiv -&gt; OpFMul: operand 2 is another constant">haze.spv: code (-2 +2)
group 942f91b77a: OpFDiv -&gt; OpFMul: operand 2 is another constant
to accept: spvdiff accept goldens/old goldens/new --group 942f91b77a --expect 39c19baca2c173a6
for a diff, see dim.spv</failure>
    </testcase>
    <testcase classname="spvdiff.equivalent" name="invert.spv" />
    <testcase classname="spvdiff.715dc8e17d" name="sky.spv">
      <failure type="interface" message="OpDecorate Binding: its value is another number (1 -&gt; 2)">sky.spv: interface (-1 +1)
group 715dc8e17d: OpDecorate Binding: its value is another number (1 -&gt; 2)
to accept: spvdiff accept goldens/old goldens/new --group 715dc8e17d --expect 61f920637282d059
# 1 interface change:
#   combined image sampler clouds moved from binding 1 to 2 in set 0
--- goldens/old/sky.spv
+++ goldens/new/sky.spv
@@ -11,7 +11,7 @@ decorations
                OpName %clouds "clouds"
                OpName %base "base"
                OpDecorate %color Location 0
-               OpDecorate %clouds Binding 1
+               OpDecorate %clouds Binding 2
                OpDecorate %clouds DescriptorSet 0
                OpDecorate %base Location 0
        %void = OpTypeVoid</failure>
    </testcase>
    <testcase classname="spvdiff.equivalent" name="square.spv" />
  </testsuite>
</testsuites>
