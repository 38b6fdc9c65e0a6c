<View>
  <Style>
    .konvajs-content canvas[style*="opacity: 0.6"] { opacity: 0.3 !important; }
    .rounds-bar { display: flex; flex-wrap: wrap; gap: 0 16px; align-items: center; }
    .rounds-bar .lsf-labels, .rounds-bar .lsf-choices { margin: 2px 0; }
    .rounds-note * { color: #ea580c !important; }
  </Style>
  <View className="rounds-bar">
    <Header size="5" style="font-size: 14px; font-weight: 400; margin: 0" value="Accept only if the mask (1) covers the whole wound, (2) covers only the wound, with no holes or stray parts, and (3) follows its edge."/>
    <View className="rounds-note"><Header size="5" style="font-size: 14px; margin: 0" value="$note"/></View>
  </View>
  <View className="rounds-bar">
    <Header size="5" style="font-size: 14px; margin: 0" value="Submit accepts · to discard, Skip, or tick discard and Submit · for no wound, delete the mask and tick no wound"/>
    <Header size="5" style="font-size: 14px; margin: 0" value="To redo a wound: turn on Auto-Annotation, take the purple tool and the label box, drag, and confirm with ✓ in the bottom bar"/>
    <RectangleLabels name="box" toName="image" smart="true" opacity="0" strokeWidth="1" canRotate="false">
      <Label value="box" background="#ca9a00" hotkey="1"/>
    </RectangleLabels>
    <KeyPointLabels name="click" toName="image" smart="true">
      <Label value="click to add" background="#22c55e" hotkey="2"/>
      <Label value="click to remove" background="#ef4444" hotkey="3"/>
    </KeyPointLabels>
    <BrushLabels name="mask" toName="image" smart="false">
      <Label value="wound" html="paint" background="#00e5ff" hotkey="4"/>
    </BrushLabels>
    <Choices name="no_wound" toName="image" choice="multiple" showInline="true">
      <Choice value="no wound" hotkey="n"/>
    </Choices>
    <Choices name="discard" toName="image" choice="multiple" showInline="true">
      <Choice value="discard" hotkey="5"/>
    </Choices>
    <Header size="5" style="font-size: 14px; font-weight: 400; margin: 0" value="$name"/>
  </View>
  <!-- Keep the photo on the left: centred, the editor ignores drawing near its right edge. -->
  <Image name="image" value="$image" zoom="true" zoomControl="true" rotateControl="false"
         defaultZoom="fit" maxWidth="100%" maxHeight="calc(100vh - 245px)"/>
</View>
